"""The keys and functions of docs/stream.md, written again in Python from its text."""

import math
from fractions import Fraction

MASK = 2**64 - 1
GOLDEN = 0x9E3779B97F4A7C15


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def derive(key, purpose, value):
    a, b = key[0] ^ mix(value), key[1]
    for r in range(4):
        a, b = b + mix(a + (4 * purpose + r) * GOLDEN & MASK) & MASK, a
    return a, b


def call_key(seed, stream):
    key = derive((0, 0), 1, seed)
    name = stream.encode()
    key = derive(key, 4, len(name))
    for start in range(0, len(name), 8):
        key = derive(key, 5, int.from_bytes(name[start : start + 8], "little"))
    return derive(key, 2, 0)


def state(key, index):
    return mix(mix(index + key[0] & MASK) ^ key[1])


def box_muller(u, turn, which):
    return math.sqrt(-2 * math.log(u)) * (math.cos, math.sin)[which](2 * math.pi * turn)


def key_of_id(key, number):
    return mix(number + key[0] & MASK), state(key, number & MASK)


def fma(a, b, c):
    return float(Fraction(a) * Fraction(b) + Fraction(c))


def exact_exp(x):
    x = min(max(x, -750), 750)
    n = round(Fraction(x) * Fraction(float.fromhex("0x1.71547652b82fep0")))
    r = fma(n, -float.fromhex("0x1.abc9e3b39803fp-56"), fma(n, -math.log(2), x))
    series = 1 / math.factorial(13)
    for power in range(12, -1, -1):
        series = fma(series, r, 1 / math.factorial(power))
    return series * 2.0 ** (n // 2) * 2.0 ** (n - n // 2)

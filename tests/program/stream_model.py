"""The keys of docs/stream.md, written again in Python from its text."""

import math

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

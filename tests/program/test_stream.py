"""docs/stream.md and the digest of docs/format.md, written again in Python from their text."""

import h5py
import numpy as np
import pytest
from driver import run
from stream_model import GOLDEN, MASK, box_muller, call_key, mix, state


def words_for(key, index, words, values):
    """The words of an element's turn, and which of the turn's values it is."""
    tile, place = divmod(index, 512 * values // words)
    turn, place = divmod(place, 32 * values)
    x = state(key, 32 * tile + place % 32) or 1318319
    drawn = []
    for _ in range((turn + 1) * words):
        x ^= x >> 12
        x ^= x << 25 & MASK
        x ^= x >> 27
        drawn.append(x * 2685821657736338717 - 1 & MASK)
    return drawn[-words:], place // 32


def randn32(w, v):
    return box_muller(float(np.float32((w[0] >> 24) + 1)) / 2**40, w[0] % 2**24 / 2**24, v)


def randn64(w, v):
    return box_muller(((w[0] >> 11) + 1) / 2**53, (w[1] >> 11) / 2**53, v)


CASES = {
    "randn": (1, 2, randn32, 2e-6),
    "randn --dtype float64": (2, 2, randn64, 1e-14),
    "rand": (1, 2, lambda w, v: (w[0] >> (40, 8)[v]) % 2**24 / 2**24, 0),
    "rand --dtype float64": (1, 1, lambda w, v: (w[0] >> 11) / 2**53, 0),
    "randint --low -5 --high 3000000000": (1, 1, lambda w, v: (w[0] * 3000000005 >> 64) - 5, 0),
    f"randint --high {3**39}": (2, 1, lambda w, v: (w[0] << 64 | w[1]) * 3**39 >> 128, 0),
    "bernoulli --p 0.25": (1, 1, lambda w, v: w[0] >> 11 < 2**51, 0),
}
SEED, STREAM = 2**63 + 5, "layers.0/größe"


def generated(arguments):
    run(f"{arguments} --seed {SEED} --stream {STREAM} -o x.h5 --no-sync")
    with h5py.File("x.h5") as file:
        return file["tensor"][...], file["tensor"].attrs["digest"].decode()


@pytest.mark.parametrize("arguments", CASES)
def test_values_follow_the_specification(arguments):
    words, values, formula, tolerance = CASES[arguments]
    key = call_key(SEED, STREAM)
    for index, value in enumerate(generated(f"{arguments} 2500")[0].tolist()):
        assert abs(value - formula(*words_for(key, index, words, values))) <= tolerance, index


def test_small_randperm_follows_the_specification():
    key, order = call_key(SEED, STREAM), list(range(300))
    for i in range(300):
        j = state(key, i) * (i + 1) >> 64
        order[i], order[j] = order[j], order[i]
    assert generated("randperm 300")[0].tolist() == order


def test_large_randperm_follows_the_specification():
    key, n = call_key(SEED, STREAM), 5001
    bits = (n - 1).bit_length() // 2
    count = (n - 1 >> bits) + 1

    def scramble(half, r):
        once = (half ^ state(key, r)) % 2**32 * 0x85EBCA6B
        twice = (once ^ once >> 32 ^ state(key, r) >> 32) % 2**32 * 0xC2B2AE35
        return (twice ^ twice >> 32) % 2**32

    def permuted(value):
        high, low = divmod(value, 2**bits)
        for r in range(0, 8, 2):
            high = (high + (scramble(low, r) * count >> 32)) % count
            low = (low + scramble(high, r + 1)) % 2**bits
        value = high << bits | low
        return value if value < n else permuted(value)

    assert generated(f"randperm {n}")[0].tolist() == [permuted(i) for i in range(n)]


@pytest.mark.parametrize(
    "arguments",
    ["randint --high 9 --dtype uint8", "randn --dtype float16", "randn", "rand --dtype complex128"],
)
def test_digest_follows_the_specification(arguments):
    values, recorded = generated(f"{arguments} 7 501")
    units = values.reshape(-1).view(f"<u{min(values.itemsize, 4)}").tolist()
    total = sum(
        (unit + 1) * (mix(j % 1024 + 1) >> 32 | 1) * pow(GOLDEN, j // 1024, 2**64)
        for j, unit in enumerate(units)
    )
    assert recorded == f"{total & MASK:016x}"

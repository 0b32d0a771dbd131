"""log_normal, exponential and poisson against SciPy, and against docs/stream.md written again."""

import itertools
import math

import numpy as np
import pytest
from driver import generated, inspected
from stream_model import call_key, key_of_id, state

COUNT = 2**24


def assert_follows(values, distribution):
    """In bins that reach to where ten values are expected beyond them."""
    from scipy import stats

    tails = np.geomspace(10 / COUNT, 0.01, 12)
    middle = distribution.ppf(np.linspace(0.02, 0.98, 60))
    edges = np.unique([*distribution.ppf(tails), *middle, *distribution.isf(tails)])
    counts = np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1)
    expected = COUNT * np.diff([0, *distribution.cdf(edges), 1])
    assert stats.chisquare(counts, expected).pvalue > 1e-4
    for tail in [slice(0, 3), slice(-3, None)]:
        assert abs(counts[tail].sum() - expected[tail].sum()) < 4.5 * expected[tail].sum() ** 0.5


@pytest.mark.parametrize("flags", ["", "--dtype float64", "--engine mt19937", "--engine philox"])
def test_log_normal_is_scipys(flags):
    stats = pytest.importorskip("scipy.stats")
    values = generated(f"log_normal {COUNT} --mean -3 --std 2.5 {flags}")
    assert_follows(values, stats.lognorm(2.5, scale=math.exp(-3)))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_exponential_is_scipys(dtype):
    stats = pytest.importorskip("scipy.stats")
    values = generated(f"exponential {COUNT} --lambd 0.25 --dtype {dtype}")
    assert values.min() > 0
    assert_follows(values, stats.expon(scale=4))


@pytest.mark.parametrize("rate", [1e-4, 0.7, 9.99, 10, 31.4, 1e3, 1e6, 1e10, 4e15])
def test_poisson_is_scipys(rate):
    stats = pytest.importorskip("scipy.stats")
    values = generated(f"poisson {COUNT} --rate {rate} --dtype int64")
    # SciPy's own tails fail at huge rates, where the normal's differ by less than a sample shows.
    assert_follows(
        values, stats.poisson(rate) if rate <= 1e6 else stats.norm(rate - 0.5, rate**0.5)
    )
    assert rate < 10 or np.mean(values % 2) == pytest.approx(0.5, abs=1e-3)


def test_exponential_follows_the_specification():
    values = generated("exponential 500 --lambd 3 --dtype float64 --stream s")
    units = [(state(call_key(0, "s"), i) >> 11 | 1) / 2**53 for i in range(500)]
    assert values == pytest.approx(-np.log(units) / 3, rel=1e-15, abs=0)


def poisson_count(rate, key):
    if rate < 10:
        masses = (math.exp(-rate) * rate**k / math.factorial(k) for k in itertools.count())
        unit = (state(key, 0) >> 11) / 2**53
        return next(k for k, total in enumerate(itertools.accumulate(masses)) if unit < total)
    b = 0.931 + 2.53 * rate**0.5
    a = 0.02483 * b - 0.059
    for word in itertools.count(0, 2):
        u, v = (state(key, word) >> 11) / 2**53 - 0.5, ((state(key, word + 1) >> 11) + 1) / 2**53
        margin = 0.5 - abs(u)
        k = math.floor((2 * a / margin + b) * u + rate + 0.43)
        if margin >= 0.07 and v <= 0.9277 - 3.6224 / (b - 2):
            break
        height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / margin**2 + b)
        may_count = k >= 0 and not (margin < 0.013 and v > margin)
        if may_count and math.log(height) <= k * math.log(rate) - rate - math.lgamma(k + 1):
            break
    return k


@pytest.mark.parametrize("rate", [0, 4.2, 10, 777.7])
def test_poisson_follows_the_specification(rate):
    wanted = [poisson_count(rate, key_of_id(call_key(0, "s"), i)) for i in range(2000)]
    assert generated(f"poisson 2000 --rate {rate} --stream s").tolist() == wanted


@pytest.mark.parametrize(
    "factory",
    [
        "log_normal --std 0.4",
        "exponential",
        "poisson --rate 40",
        "poisson --rate 1e9 --dtype int64",
    ],
)
def test_inspect_expects_their_counts(factory):
    generated(f"{factory} 200000")
    histogram = inspected("generated.h5 tensor")["tensor"]["histogram"]
    counts, expected = np.array(histogram["counts"]), np.array(histogram["expected"])
    assert np.all(np.abs(counts - expected) < 5 * np.sqrt(expected + 1))

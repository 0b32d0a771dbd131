"""gaussian_field: docs/fields.md written again, samples against GSTools, and jobs."""

import functools
import math

import numpy as np
import pytest
from driver import contents, deck, digests, generated, refusal, report, run
from stream_model import MASK, box_muller, call_key, exact_exp, key_of_id, state


@functools.cache
def terms_of(model, nu, longest):
    """Widths in correlation lengths, and weights."""
    if model == "gaussian":
        return [(math.pi**-0.5, 1)]
    if model == "matern" and nu > 20:
        return [(1, 1)]
    nu, scale = (0.5, 0.5**0.5) if model == "exponential" else (nu, 1)
    step = math.log(2) * (2 if nu <= 0.5 else 1.5 if nu <= 1.5 else 1 if nu <= 5 else 0.5)
    logs = [j * step for j in range(12, -121, -1)]
    widths = np.array([scale * exact_exp(t / 2) for t in logs])
    weights = np.array([exact_exp(nu * (t - exact_exp(t) + 1)) for t in logs])
    rough = weights / (1 + 4 * (widths * longest) ** 2)
    wide = np.cumsum(weights) <= 0.001 * weights.sum()
    narrow = (np.cumsum(weights[::-1])[::-1] <= 0.001 * weights.sum()) & (
        np.cumsum(rough[::-1])[::-1] <= 0.01 * rough.sum()
    )
    widths, weights = widths[~wide & ~narrow], weights[~wide & ~narrow]
    weights /= weights.sum()
    white = widths * longest < 0.2
    kept = list(zip(widths[~white], weights[~white], strict=True))
    return [*kept, (0, weights[white].sum())] if white.any() else kept


def taps_of(width, period, cell, reach=4, pitch=None):
    """Lattice points and their weights."""
    pitch = pitch or width
    if width < 0.2:
        return [cell], [1]
    if pitch < 1:
        angles, lags = np.pi * np.arange(1, 64, 2) / 64, np.arange(-12, 13)
        spectrum = np.cos(np.outer(angles, lags)) @ np.exp(-(lags**2) / (4 * width**2))
        weights = np.cos(np.outer(np.arange(-3, 4), angles)) @ np.sqrt(spectrum)
        points, count = cell + np.arange(-3, 4), period
    elif 0 < period <= pitch:
        return [0], [(2 * math.pi**0.5 * width / period) ** 0.5]
    else:
        count = math.ceil(period / pitch)
        pitch = period / count if period else pitch
        half = min(math.ceil(reach / (pitch / width)), 8)
        points = math.floor(cell / pitch) + np.arange(1 - half, half + 1)
        weights = np.exp(-(((points * pitch - cell) / width) ** 2) / 2)
    return (points % count if period else points).tolist(), weights / np.linalg.norm(weights)


@functools.cache
def noise(key, part, plane, row, place):
    of_part = key_of_id(key, part)
    word = state(key_of_id(of_part, state(of_part, plane & MASK) + row), (place & MASK) // 2)
    return box_muller(float(np.float32((word >> 24) + 1)) / 2**40, word % 2**24 / 2**24, place % 2)


def field_value(key, model, nu, lengths, periods, cell):
    lengths, periods, cell = (
        [0] * (3 - len(each)) + list(each) for each in (lengths, periods, cell)
    )
    total = 0
    for part, (width, weight) in enumerate(terms_of(model, nu, max(lengths))):
        axes = [taps_of(width * lengths[a], periods[a], cell[a]) for a in range(3)]
        (planes, _), (rows, _), (places, _) = axes
        values = [[[noise(key, part, i, j, k) for k in places] for j in rows] for i in planes]
        total += weight**0.5 * np.einsum("ijk,i,j,k", values, *(taps for _, taps in axes))
    return total


@pytest.mark.parametrize(
    ("model", "nu", "sizes", "lengths", "periodic"),
    [
        ("gaussian", 1, [9, 40, 30], [1.2, 7, 20], [False, True, False]),
        ("exponential", 1, [40, 35], [50, 10], [False, True]),
        ("exponential", 1, [7, 6, 7], [2, 1, 0.1], [True, False, True]),
        ("matern", 1.5, [9000], [100], [False]),
        ("matern", 7, [300], [9], [True]),
        ("matern", 25, [1, 50], [4, 4], [True, True]),
    ],
)
def test_values_follow_the_specification(model, nu, sizes, lengths, periodic):
    field = {"name": "tensor", "factory": "gaussian_field", "size": sizes, "model": model, "nu": nu}
    deck(
        field | {"len_scale": lengths, "periodic": periodic, "mean": 3, "std": 0.5}, top="seed = 4"
    )
    values = generated("run deck.toml")
    periods = [
        size if wraps and size > 1 else 0 for size, wraps in zip(sizes, periodic, strict=True)
    ]
    for place in [0, 1, values.size // 3, values.size // 2, values.size - 1]:
        cell = list(map(int, np.unravel_index(place, sizes)))
        wanted = field_value(call_key(4, "tensor"), model, nu, lengths, periods, cell)
        assert values.flat[place] == pytest.approx(3 + 0.5 * wanted, abs=1e-5)


@pytest.mark.parametrize(
    ("model", "shape", "sizes", "lengths"),
    [
        ("Gaussian", {}, "256 256 256", [1, 2, 3]),
        ("Exponential", {}, "256 256 256", [1, 1, 2]),
        ("Exponential", {}, "8192 8192", [3, 8]),
        ("Matern", {"nu": 1.5}, "8192 8192", [6, 1]),
        ("Matern", {"nu": 0.3}, "30000000", [12]),
        ("Gaussian", {}, "500000000", [1000]),
    ],
)
def test_samples_have_gstools_covariance(model, shape, sizes, lengths):
    gstools = pytest.importorskip("gstools")
    flags = "".join(f" --{key} {value}" for key, value in shape.items())
    values = generated(
        f"gaussian_field {sizes} --model {model}{flags} --len-scale {'x'.join(map(str, lengths))}"
    )
    oracle = getattr(gstools, model)(dim=len(lengths), len_scale=lengths, **shape)
    for multiple in [0, 0.3, 1, 2.5]:
        for direction in [*np.eye(len(lengths)), np.ones(len(lengths))]:
            lag = np.ceil(multiple * direction * lengths).astype(int)
            here = values[tuple(slice(0, n - k) for n, k in zip(values.shape, lag, strict=True))]
            there = values[tuple(slice(k, None) for k in lag)]
            found = np.mean(here * there, dtype=np.float64)
            assert found == pytest.approx(oracle.cov_spatial(lag[:, None])[0], abs=0.01), lag


FIELD = {"name": "k", "factory": "gaussian_field", "size": [70, 50, 90], "model": "exponential"}


def test_a_field_is_the_same_on_any_ranks_slabs_and_chunks():
    deck(FIELD | {"len_scale": [9, 2, 25], "lognormal": True, "periodic": [True, False, True]})
    wanted = digests("run deck.toml -o x.h5")
    values = contents("x.h5")
    for ranks, flags in [
        (3, ""),
        (4, "--grid 1x2x2"),
        (2, "--compress"),
        (2, "--set io.slab_size=9KiB"),
    ]:
        assert digests(f"run deck.toml -o x.h5 --force {flags}", ranks=ranks) == wanted
        assert contents("x.h5") == values
    run("verify x.h5", ranks=3)


def test_a_stopped_field_resumes():
    deck(FIELD | {"len_scale": 4})
    job = "run deck.toml -o x.h5 --set io.slab_size=64KiB"
    run(f"{job} --time-limit 0.001s", status=75)
    facts = report(f"{job} --resume", ranks=2)
    assert facts["resumed_bytes"] > 0
    assert facts["tensors"][0]["digest"] == digests("run deck.toml --discard")["k"]


@pytest.mark.parametrize("length", [2, 100_000])
@pytest.mark.memory
def test_a_huge_field_takes_little_memory(length):
    job = (
        f"gaussian_field 1e5 1e5 1e5 --model exponential --len-scale {length} --as-rank 7/200000000"
    )
    facts = report(job)
    assert facts["generated_bytes"] > 0 and facts["peak_resident_bytes"] < 100 << 20


@pytest.mark.parametrize("size", [[2, 2, 10**6], [1, 64, 65536], [10**6, 2, 2], [2, 2 * 10**6]])
def test_a_thin_field_takes_no_more_than_the_stated_memory(size):
    def peak(**keys):
        deck({"name": "x", "size": size, "dtype": "float64"} | keys, top="io.slab_size = '8MiB'")
        job = "run deck.toml --device cpu --discard"
        return report(job, env={"OMP_NUM_THREADS": "1"})["peak_resident_bytes"]

    assert peak(factory="gaussian_field", len_scale=2) - peak(factory="randn") < 8 << 20


def test_the_subcommand_takes_lists_as_people_type_them():
    field = {"name": "tensor", "factory": "gaussian_field", "size": [9, 8], "stream": False}
    deck(field | {"len_scale": [4, 1.5], "periodic": [False, True]}, top="spacing = 0.5")
    for lengths in ["8x3", "[8,3]", "8.0,3", "(8, 3)"]:
        typed = [
            "gaussian_field",
            9,
            8,
            "--len-scale",
            lengths,
            "--periodic=false,true",
            "--discard",
        ]
        assert digests(typed) == digests("run deck.toml --discard")
    for flags, part in [
        ("--len-scale 8,3", "write 8.3 or 8x3"),
        ("--len-scale -1", "a len_scale that is positive and finite, got -1"),
        ("--len-scale 1x2x3", "one for each of 2 dimensions, got 3"),
        ("--model spherical", "unknown model 'spherical'"),
        ("--periodic=maybe", "expected true or false"),
    ]:
        assert part in refusal(f"gaussian_field 9 8 {flags}")
    assert "add 129% to its variance" in refusal("gaussian_field 8 --len-scale 9.16 --periodic")

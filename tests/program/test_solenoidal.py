"""Divergence-free fields: their divergence and statistics, their specification, and jobs."""

import math

import h5py
import numpy as np
import pytest
from driver import ROOT, contents, deck, digests, generated, refusal, report, run
from stream_model import call_key, exact_exp, key_of_id
from test_fields import noise, taps_of

VELOCITY = {"name": "tensor", "factory": "gaussian_field", "solenoidal": True}
VON_KARMAN = {"model": "matern", "nu": 1 / 3}


def differences(velocity, spacing, periodic):
    """The terms of the divergence. The first component points along the last axis."""
    axes = velocity.shape[-1]
    inside = tuple(slice(None if wraps else -1) for wraps in np.broadcast_to(periodic, axes))
    parts = [velocity[..., axes - 1 - axis].astype(float) for axis in range(axes)]
    return [
        (np.roll(part, -1, axis) - part)[inside] / step
        for axis, (part, step) in enumerate(zip(parts, np.broadcast_to(spacing, axes), strict=True))
    ]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("case", range(12))
def test_the_divergence_is_zero_to_rounding(case, dtype):
    dice = np.random.default_rng(case)
    axes = 2 + case % 2
    size = dice.integers(30, 70 if axes == 3 else 700, axes).tolist()
    spacing = dice.choice([0.25, 0.5, 0.7], axes).tolist()
    periodic = (dice.random(axes) < 0.5).tolist()
    model = [VON_KARMAN, {"model": "gaussian"}, {"model": "exponential"}][case % 3]
    varies_along = np.where(dice.random(axes) < 0.6, size, 1).tolist()
    deck(
        VELOCITY
        | model
        | {"size": [*size, axes], "dtype": dtype, "spacing": spacing, "periodic": periodic}
        | {"len_scale": 0.6, "std": "envelope" if case > 3 else 2},
        {"name": "envelope", "factory": "rand", "size": [*varies_along, 1], "store": False},
    )
    velocity = generated("run deck.toml")
    terms = differences(velocity, spacing, periodic)
    rounding = np.finfo(dtype).eps * np.abs(velocity).max() / min(spacing)
    assert np.abs(sum(terms)).max() < 8 * rounding < 1e-4 * np.std(terms[0])


def samples(count, size, **keys):
    deck(VELOCITY | {"name": f"v{{1..{count}}}", "size": [*size, len(size)]} | keys)
    run("run deck.toml -o x.h5 --no-sync --force")
    with h5py.File("x.h5") as file:
        for number in range(1, count + 1):
            yield file[f"v{number}"][...]


@pytest.mark.parametrize(
    ("size", "keys"),
    [
        ([96, 96, 96], VON_KARMAN | {"len_scale": 2}),
        ([96, 96, 96], {"len_scale": 0.3}),
        ([96, 96, 96], {"model": "exponential", "len_scale": [3, 1, 1]}),
        ([96, 96, 96], VON_KARMAN | {"len_scale": 1, "spacing": [1, 0.125, 2]}),
        ([96, 96, 96], {"len_scale": [4, 3, 3.5], "periodic": True}),
        ([2000, 2000], {"model": "matern", "nu": 2.5, "len_scale": 5}),
        ([2000, 2000], VON_KARMAN | {"len_scale": 2, "spacing": [0.2, 1]}),
    ],
)
def test_each_component_has_the_stated_deviation(size, keys):
    squares = [
        np.mean((velocity.reshape(-1, len(size)) - 5.0) ** 2, axis=0, dtype=float)
        for velocity in samples(2, size, std=3, mean=5, **keys)
    ]
    assert np.sqrt(np.mean(squares, axis=0)) == pytest.approx(3, rel=0.02)


CORRELATIONS = {
    "gaussian": lambda s: np.exp(-math.pi * s**2 / 4),
    "exponential": lambda s: np.exp(-s),
}


def correlation_less_model(size, model, length, spacing=1):
    """Of u along x, at lags of one to eight cells."""
    lags = np.arange(1, 9)
    keys = {"model": model, "len_scale": length, "spacing": spacing, "periodic": True}
    found = [
        [np.mean(velocity[..., 0] * np.roll(velocity[..., 0], lag, -1)) for lag in lags]
        for velocity in samples(4, size, **keys)
    ]
    return np.mean(found, axis=0) - CORRELATIONS[model](lags * np.ravel(spacing)[-1] / length)


@pytest.mark.parametrize("size", [[1000, 1000], [100, 100, 100]])
@pytest.mark.parametrize("length", [0.5, 1, 3])
@pytest.mark.parametrize("model", CORRELATIONS)
def test_the_longitudinal_correlation_is_the_models(model, length, size):
    assert correlation_less_model(size, model, length) == pytest.approx(0, abs=0.01)


def test_a_finer_axis_has_no_finer_detail():
    coarse = correlation_less_model([2000, 500], "exponential", 4, spacing=[0.25, 1])
    fine = correlation_less_model([500, 2000], "exponential", 4, spacing=[1, 0.25])
    assert coarse == pytest.approx(0, abs=0.01)
    assert fine.max() == pytest.approx(0.06, abs=0.01)


def spectrum_over_model(side, axes, nu, length, count, finer=1):
    """For each shell of wavenumbers from the first to a third of the first axis' highest.

    The other axes have `finer` times as many cells.
    """
    size = [side] + [side * finer] * (axes - 1)
    waves = np.meshgrid(*[np.fft.fftfreq(n, 1 / n) for n in size], indexing="ij", sparse=True)
    radius = np.sqrt(sum(wave**2 for wave in waves))
    keys = {"model": "matern", "nu": nu, "len_scale": length, "periodic": True}
    power = sum(
        np.sum(np.abs(np.fft.fftn(velocity, axes=range(axes)) / radius.size) ** 2, axis=-1)
        for velocity in samples(count, size, spacing=[side / n for n in size], **keys)
    )
    # Von Karman's spectrum for any nu, as the power of one mode.
    step, knee, half = 2 * math.pi / side, nu / length**2, axes / 2
    scale = axes * math.gamma(nu + half + 1) / (half * math.pi**half * math.gamma(nu))
    squares = (step * radius) ** 2
    model = scale * knee**nu * squares / (knee + squares) ** (nu + half + 1) * step**axes
    shells = np.rint(radius).astype(int).ravel()
    found, wanted = (np.bincount(shells, each.ravel()) for each in (power / count, model))
    return found[1 : side // 6 + 1] / wanted[1 : side // 6 + 1]


@pytest.mark.parametrize(
    ("side", "axes", "nu", "length", "count"),
    [(36, 3, 1 / 3, 2, 100), (36, 3, 1.5, 3, 100), (96, 2, 1 / 3, 4, 800), (72, 2, 2.5, 4, 800)],
)
def test_the_energy_spectrum_is_the_models(side, axes, nu, length, count):
    assert spectrum_over_model(side, axes, nu, length, count) == pytest.approx(1, abs=0.1)


def test_the_energy_spectrum_is_the_models_with_unequal_spacing():
    assert spectrum_over_model(24, 3, 1 / 3, 2, 100, finer=2) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("axes", "nu", "length", "factor"),
    [(2, 0.2, 8, 1.1), (2, 1 / 3, 1, 1.11), (3, 1 / 3, 1, 1.07), (3, 1 / 3, 0.25, 2.1)],
)
def test_energy_that_the_grid_cannot_resolve_raises_the_spectrum(axes, nu, length, factor):
    side, count = (360, 100) if axes == 2 else (60, 30)
    last = spectrum_over_model(side, axes, nu, length, count)[-1]
    assert last == pytest.approx(factor, rel=0.025)


@pytest.mark.parametrize(("length", "factor"), [(0.5, 3.9), (1, 1.44), (2, 1.1)])
def test_a_short_gaussian_has_more_energy_at_low_wavenumbers(length, factor):
    squares = np.add.outer(*[(2 * math.pi * np.fft.fftfreq(500)) ** 2] * 2)
    low = squares < 0.2**2
    power = [
        np.sum(np.abs(np.fft.fft2(velocity, axes=(0, 1))[low] / 500) ** 2)
        for velocity in samples(40, [500, 500], len_scale=length, periodic=True)
    ]
    model = 8 * length**4 / math.pi * squares * np.exp(-squares * length**2 / math.pi)
    assert np.mean(power) / model[low].sum() == pytest.approx(factor, rel=0.025)


def parts_of(nu, shortest):
    """Widths in correlation lengths, and weights."""
    step = math.log(2) * (1.5 if nu <= 0.5 else 1 if nu <= 4 else 0.5)
    logs = [j * step for j in range(12, -121, -1)]
    widths = np.array([exact_exp(t / 2) for t in logs])
    weights = np.array([exact_exp(nu * (t - exact_exp(t) + 1)) for t in logs])
    rough = weights / (1 + 4 * (widths * shortest) ** 2)
    kept = (np.cumsum(weights) > 1e-5 * weights.sum()) & (
        (np.cumsum(weights[::-1])[::-1] > 1e-10 * weights.sum())
        | (np.cumsum(rough[::-1])[::-1] > 0.01 * rough.sum())
    )
    widths, weights = widths[kept], weights[kept] / weights[kept].sum()
    last = min(np.count_nonzero(widths * shortest >= 0.2), len(widths) - 1)
    return [*zip(widths[:last], weights[:last], strict=True), (widths[last], weights[last:].sum())]


def specified_velocity(key, nu, lengths, spacing, periods, cell):
    """The arguments are in the order of the components, and the lengths are in cells."""
    count = len(cell)
    ratios = [length / min(lengths) for length in lengths] + [1] * (3 - count)
    factors = [step / max(spacing) for step in spacing]
    wanted = [(ratios[c - 2] * ratios[c - 1] / factors[c]) ** 2 for c in range(count)]

    def potential(p, cell):
        if count == 2 and p < 2:
            return 0
        share = wanted[0] if count == 2 else (sum(wanted) - 2 * wanted[p]) / (2 * ratios[p] ** 2)
        total = 0
        for part, (width, weight) in enumerate(parts_of(nu, min(lengths))):
            difference = 2 - 2 * math.exp(-1 / (4 * (width * min(lengths)) ** 2))
            axes = [([0], [1])] * 3
            for c in range(count):
                own = width * lengths[c]
                if ratios[c] != 1:
                    own = 1 / (2 * (-math.log(1 - difference / ratios[c] ** 2 / 2)) ** 0.5)
                axes[2 - c] = taps_of(own, periods[c], cell[c], reach=5.5)
            (planes, _), (rows, _), (places, _) = axes
            of_p = key_of_id(key, p)
            values = [[[noise(of_p, part, i, j, k) for k in places] for j in rows] for i in planes]
            amplitude = (weight * share / difference) ** 0.5
            total += amplitude * np.einsum("ijk,i,j,k", values, *(taps for _, taps in axes))
        return total

    def difference(p, along):
        if along >= count:
            return 0
        after = list(cell)
        after[along] = (cell[along] + 1) % (periods[along] or 2**63)
        return potential(p, after) - potential(p, cell)

    return [
        (difference((c + 2) % 3, (c + 1) % 3) - difference((c + 1) % 3, (c + 2) % 3)) * factors[c]
        for c in range(count)
    ]


@pytest.mark.parametrize(
    ("nu", "size", "lengths", "spacing", "periodic"),
    [
        (1 / 3, [40, 50], [3, 3], [1, 0.5], [True, False]),
        (5, [5, 30, 7], [2, 2.5, 3], [1, 2, 0.5], [False, True, False]),
    ],
)
def test_values_follow_the_specification(nu, size, lengths, spacing, periodic):
    keys = {"len_scale": lengths, "spacing": spacing, "periodic": periodic, "mean": 1, "std": 2}
    deck(VELOCITY | {"size": [*size, len(size)], "model": "matern", "nu": nu} | keys)
    velocity = generated("run deck.toml")
    cells = np.divide(lengths, spacing)[::-1].tolist()
    periods = np.multiply(size, periodic)[::-1].tolist()
    for cell in [[1] * len(size), [side - 1 for side in size]]:
        key = call_key(0, "tensor")
        wanted = specified_velocity(key, nu, cells, spacing[::-1], periods, cell[::-1])
        assert velocity[tuple(cell)] == pytest.approx(1 + 2 * np.array(wanted), abs=1e-4)


def test_it_is_the_same_on_any_ranks_slabs_and_kernels_and_resumes():
    deck(
        VELOCITY
        | VON_KARMAN
        | {"size": [40, 33, 70, 3], "len_scale": 3, "periodic": [True, False, True]}
        | {"std": "envelope", "mean": [1, 0, 0]},
        {"name": "envelope", "factory": "rand", "size": [33, 1, 1], "store": False},
    )
    wanted = digests("run deck.toml -o x.h5")
    values = contents("x.h5")
    for ranks, flags in [(4, "--grid 1x2x2x1"), (3, "--grid 1x1x1x3"), (2, "--kernels portable")]:
        assert digests(f"run deck.toml -o x.h5 --force {flags}", ranks=ranks) == wanted
        assert contents("x.h5") == values
    job = "run deck.toml -o y.h5 --set io.slab_size=64KiB"
    run(f"{job} --time-limit 0.001s", status=75)
    assert report(f"{job} --resume", ranks=2)["resumed_bytes"] > 0
    assert contents("y.h5") == values
    run("verify y.h5", ranks=3)


def test_a_plane_takes_the_decks_grid_and_other_pairs_do_not():
    pairs = {"name": "pairs", "factory": "zeros", "size": [4, 6, 2]}
    deck(VELOCITY | {"size": [4, 6, 2]}, pairs, top="spacing = [0.5, 2]\norigin = 1")
    run("run deck.toml -o x.h5")
    with h5py.File("x.h5") as file:
        assert file["tensor"].attrs["spacing"].tolist() == [0.5, 2]
        assert file["tensor"].attrs["origin"].tolist() == [1, 1]
        assert "spacing" not in file["pairs"].attrs
    run("verify x.h5")


def test_nothing_flows_through_the_shear_layers_wall():
    assert "verdict: passed" in run(f"run {ROOT}/inputs/shear_layer.toml -o x.h5 --no-sync").stdout
    with h5py.File("x.h5") as file:
        velocity, spacing = file["velocity"][:9], file["velocity"].attrs["spacing"]
    terms = differences(velocity, spacing, [False, False, True])
    assert np.abs(sum(terms)).max() < 1e-3 * np.std(terms[0])
    assert not velocity[:, 0, :, 1].any() and velocity[:, 10, :, 1].all()


@pytest.mark.parametrize(
    ("flags", "part"),
    [
        ("8 8 8", "a last axis for its components, and so the size [ny, nx, 2] or [nz, ny, nx, 3]"),
        ("8 8 3", "got [8, 8, 3]"),
        ("8 1", "got [8, 1]"),
        ("8 8 2 --len-scale 1x2", "in two dimensions the lengths must be equal"),
        ("8 8 8 3 --len-scale 1x2x2", "may be the sum for the other two at most"),
        ("8 8 8 3 --len-scale 1x1x1x1", "one for each of 3 dimensions, got 4"),
        ("8 8 2 --len-scale 1e5", "from 0.1 to 10000 cells"),
        ("8 8 2 --len-scale 6 --periodic", "% from its variance; size ["),
        ("8 8 2 --lognormal", "cannot be lognormal"),
        ("8 8 2 --angles 1", "cannot have angles"),
        ("8 8 2 --std 1e37", "float32 cannot hold the values"),
    ],
)
def test_bad_arguments_are_refused_by_name(flags, part):
    assert part in refusal(f"gaussian_field {flags} --solenoidal")


def test_a_deviation_for_each_component_is_refused():
    deck(VELOCITY | {"size": [8, 8, 2], "std": [1, 2]})
    assert "one std for all components" in refusal("run deck.toml --discard")

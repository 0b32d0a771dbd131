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
        | {"len_scale": 0.7, "std": "envelope" if case > 3 else 2},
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
        ([96, 96, 96], {"len_scale": 1}),
        ([96, 96, 96], {"model": "exponential", "len_scale": [3, 1, 1]}),
        ([96, 96, 96], VON_KARMAN | {"len_scale": 2, "spacing": [1, 0.125, 2]}),
        ([96, 96, 96], {"len_scale": [4, 3, 3.5], "periodic": True}),
        ([2000, 2000], {"model": "matern", "nu": 2.5, "len_scale": 5}),
        ([2000, 2000], VON_KARMAN | {"len_scale": 2, "spacing": [0.2, 1]}),
        ([2000, 2000], {"model": "matern", "nu": 0.2, "spacing": [0.2, 1]}),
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
    """Of u along x, at lags of up to eight cells."""
    lags = np.arange(9)
    keys = {"model": model, "len_scale": length, "spacing": spacing, "periodic": True}
    found = sum(
        np.array([np.mean(velocity[..., 0] * np.roll(velocity[..., 0], lag, -1)) for lag in lags])
        for velocity in samples(4, size, **keys)
    )
    return found / found[0] - CORRELATIONS[model](lags * np.ravel(spacing)[-1] / length)


@pytest.mark.parametrize("size", [[2000, 2000], [160, 160, 160]])
@pytest.mark.parametrize(("model", "length"), [("gaussian", 4), ("exponential", 8)])
def test_the_longitudinal_correlation_is_the_models(model, length, size):
    assert correlation_less_model(size, model, length) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(
    ("model", "length", "lower_by"),
    [("gaussian", 1, 0.067), ("gaussian", 2, 0.015), ("exponential", 1, 0.034)],
)
def test_neighbours_are_less_alike_at_short_lengths(model, length, lower_by):
    error = correlation_less_model([100, 100, 100], model, length)
    assert error.min() == pytest.approx(-lower_by, abs=0.005) and error.max() < 0.005


def test_a_finer_axis_has_no_finer_detail():
    coarse = correlation_less_model([4000, 1000], "exponential", 4, spacing=[0.25, 1])
    fine = correlation_less_model([1000, 4000], "exponential", 4, spacing=[1, 0.25])
    assert coarse.min() == pytest.approx(-0.02, abs=0.005)
    assert fine.max() == pytest.approx(0.06, abs=0.01)


@pytest.mark.parametrize(
    ("keys", "least"), [({}, 0.995), ({"model": "matern", "nu": 1.5}, 0.98), (VON_KARMAN, 0.8)]
)
@pytest.mark.parametrize("spacing", [[1, 1], [1, 0.5]])
def test_halving_the_spacing_keeps_the_field(spacing, keys, least):
    (coarse,) = samples(1, [1000, 1000], len_scale=8, spacing=spacing, **keys)
    (fine,) = samples(1, [2000, 2000], len_scale=8, spacing=[h / 2 for h in spacing], **keys)
    through_the_same_faces = (fine[::2, ::2, 0] + fine[1::2, ::2, 0]) / 2
    assert np.corrcoef(coarse[..., 0].ravel(), through_the_same_faces.ravel())[0, 1] > least


def model_spectrum(nu, length, axes, squares):
    """Von Karman's for any nu, or without one the Gaussian model's, by the wavenumber's square."""
    half = axes / 2
    if nu is None:
        variance = length**2 / math.pi
        return 2 * variance * (variance / math.pi) ** half * squares * np.exp(-variance * squares)
    knee = nu / length**2
    scale = axes * math.gamma(nu + half + 1) / (half * math.pi**half * math.gamma(nu))
    return scale * knee**nu * squares / (knee + squares) ** (nu + half + 1)


def model_keys(nu):
    return {} if nu is None else {"model": "matern", "nu": nu}


@pytest.mark.parametrize(
    ("side", "axes", "nu", "length", "finer", "count"),
    [
        (36, 3, 1 / 3, 2, 1, 100),
        (36, 3, 1.5, 3, 1, 100),
        (96, 2, 1 / 3, 4, 1, 800),
        (72, 2, 2.5, 4, 1, 800),
        (24, 3, 1 / 3, 2, 2, 100),
        (36, 3, None, 1, 1, 200),
        (24, 3, None, 1, 2, 200),
        (72, 2, None, 2, 1, 800),
        (48, 2, 0.2, 1, 1, 2000),
        (48, 2, 0.2, 1, 4, 2000),
        (72, 2, 0.2, 3, 2, 2000),
    ],
)
def test_the_energy_spectrum_is_the_models(side, axes, nu, length, finer, count):
    """In each shell of wavenumbers up to a third of the first axis' highest.

    The other axes have `finer` times as many cells.
    """
    size = [side] + [side * finer] * (axes - 1)
    waves = np.meshgrid(*[np.fft.fftfreq(n, 1 / n) for n in size], indexing="ij", sparse=True)
    radius = np.sqrt(sum(wave**2 for wave in waves))
    keys = model_keys(nu) | {"len_scale": length, "periodic": True}
    power = sum(
        np.sum(np.abs(np.fft.fftn(velocity, axes=range(axes)) / radius.size) ** 2, axis=-1)
        for velocity in samples(count, size, spacing=[side / n for n in size], **keys)
    )
    step = 2 * math.pi / side
    model = model_spectrum(nu, length, axes, (step * radius) ** 2) * step**axes
    shells = np.rint(radius).astype(int).ravel()
    found, wanted = (np.bincount(shells, each.ravel()) for each in (power / count, model))
    assert found[1 : side // 6 + 1] / wanted[1 : side // 6 + 1] == pytest.approx(1, abs=0.1)


def terms_of(nu, shortest, white_below):
    """Widths in cells of the coarsest axis, and weights."""
    if nu is None:
        return np.array([shortest / math.pi**0.5]), np.ones(1)
    step = math.log(2) * (1.5 if nu <= 0.5 else 1 if nu <= 4 else 0.5)
    logs = [j * step for j in range(12, -121, -1)]
    widths = np.array([exact_exp(t / 2) for t in logs]) * shortest
    weights = np.array([exact_exp(nu * (t - exact_exp(t) + 1)) for t in logs])
    rough = weights / (1 + 4 * widths**2)
    kept = (np.cumsum(weights) > 1e-5 * weights.sum()) & (
        (np.cumsum(weights[::-1])[::-1] > 1e-10 * weights.sum())
        | (np.cumsum(rough[::-1])[::-1] > 0.01 * rough.sum())
    )
    widths, weights = widths[kept], weights[kept] / weights[kept].sum()
    last = min(np.count_nonzero(widths >= white_below), len(widths) - 1)
    return widths[: last + 1], np.append(weights[:last], weights[last:].sum())


def parts_of(nu, lengths):
    """Each part's weight over D, and its kernel's width and pitch along each axis, in cells."""
    ratios = np.divide(lengths, min(lengths))
    narrowing = (1 - np.sum(ratios**-2) / (len(ratios) + 2)) / 7.5
    white_below = (0.2**2 + narrowing) ** 0.5
    widths, weights = terms_of(nu, min(lengths), white_below)
    if widths[-1] < white_below:
        energies = widths ** (len(ratios) + 2) * np.exp(-(widths**2))
        white = np.prod(np.sqrt(1 / 4 - 1 / (6 * ratios**2))) / 4
        excess = max(weights[-1] * white - 0.06 * weights[:-1] @ energies[:-1], 0)
        giver = np.count_nonzero(widths >= 0.8) - 1
        weights[[giver, -1]] += np.array([-1, 1]) * excess / (energies[giver] - white)
    for width, weight in zip(widths, weights, strict=True):
        narrowed = (width**2 - narrowing) ** 0.5 if width >= white_below else 0
        difference = 2 - 2 * math.exp(-1 / (4 * narrowed**2)) if narrowed else 2
        own = [
            narrowed if ratio == 1 else (-4 * math.log(1 - difference / ratio**2 / 2)) ** -0.5
            for ratio in ratios
        ]
        yield weight / difference, own, own if width < 1 else width * ratios


def sampled_spectrum(width, wavenumbers):
    if width < 0.2:
        return np.ones_like(wavenumbers)
    images = wavenumbers[..., None] + 2 * math.pi * np.arange(-3, 4)
    return 2 * math.pi**0.5 * width * np.exp(-((width * images) ** 2)).sum(axis=-1)


def specified_spectrum_over_model(nu, length, finer):
    """In shells up to a third of the coarsest axis' highest wavenumber, with no sampling error."""
    turns = (np.arange(4) + 0.5) * math.pi / 8
    heights = (np.arange(6)[:, None] + 0.5) / 6 if len(finer) == 3 else 0
    across = np.sqrt(1 - heights**2)
    directions = np.broadcast_arrays(across * np.cos(turns), across * np.sin(turns), heights)
    radii = np.geomspace(0.05 / length, math.pi / 3, 20)
    waves = [np.outer(radii, each) / ratio for each, ratio in zip(directions, finer, strict=False)]
    potential = 0
    for variance, widths, _ in parts_of(nu, length * finer):
        assert variance > 0
        potential += variance * np.prod(list(map(sampled_spectrum, widths, waves)), axis=0)
    curl = sum(ratio**2 * (2 - 2 * np.cos(wave)) for wave, ratio in zip(waves, finer, strict=True))
    found = np.mean(curl * potential, axis=1) / np.prod(2 * math.pi * finer)
    model = model_spectrum(nu, length, len(finer), radii**2)
    above_rounding = model > 1e-8 * model.max()
    return found[above_rounding] / model[above_rounding]


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("nu", [None, 0.2, 0.25, 1 / 3, 0.5, 0.6, 1.5, 4, 20])
def test_the_specified_spectrum_is_the_models_at_any_length_and_spacing(nu, axes):
    dice = np.random.default_rng(axes)
    for length in [*np.geomspace(0.99, 4, 40), *np.geomspace(4, 1000, 20)]:
        finer = np.array([1, *dice.choice([1, 1.1, 1.5, 2, 10], axes - 1)])
        ratios = specified_spectrum_over_model(nu, length, finer)
        assert 0.96 < ratios.min() <= ratios.max() < 1.08, (length, finer)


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
        for part, (variance, widths, pitches) in enumerate(parts_of(nu, lengths)):
            axes = [([0], [1])] * 3
            for c in range(count):
                axes[2 - c] = taps_of(widths[c], periods[c], cell[c], reach=5.5, pitch=pitches[c])
            (planes, _), (rows, _), (places, _) = axes
            of_p = key_of_id(key, p)
            values = [[[noise(of_p, part, i, j, k) for k in places] for j in rows] for i in planes]
            amplitude = (variance * share) ** 0.5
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
        (0.2, [9, 9], [1, 1], [0.25, 1], [False, False]),
        (0.2, [4, 5, 6], [1, 1, 1], [0.25, 1, 0.2], [False, False, False]),
        (None, [4, 5, 6], [1, 1, 1], [1, 1, 1], [False, True, False]),
        (None, [30, 50], [1.8, 1.8], [1, 1], [False, True]),
    ],
)
def test_values_follow_the_specification(nu, size, lengths, spacing, periodic):
    keys = {"len_scale": lengths, "spacing": spacing, "periodic": periodic, "mean": 1, "std": 2}
    deck(VELOCITY | {"size": [*size, len(size)]} | model_keys(nu) | keys)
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
    deck(
        VELOCITY | {"size": [4, 6, 2], "len_scale": 2}, pairs, top="spacing = [0.5, 2]\norigin = 1"
    )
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
        ("8 8 2 --len-scale 1e5", "from 1 to 10000 cells"),
        ("8 8 2 --spacing 1x2", "got 0.5; the grid cannot resolve its spectrum"),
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

"""Fields at points and with angles: their specification, GSTools' covariance, and jobs."""

import math

import h5py
import numpy as np
import pytest
from driver import contents, deck, digests, generated, refusal, report, run
from stream_model import call_key, exact_exp
from test_fields import noise

AT_POINTS = {"name": "tensor", "factory": "gaussian_field", "points": "mesh.h5:/xyz"}


def mesh(points):
    with h5py.File("mesh.h5", "w") as file:
        file["xyz"] = points


def at(points, **keys):
    mesh(points)
    deck(AT_POINTS | keys)
    return generated("run deck.toml")


def parts_of(nu):
    """Of matern: widths in correlation lengths, and weights."""
    step = math.log(2) * (2 if nu <= 0.5 else 1.5 if nu <= 1.5 else 1 if nu <= 5 else 0.5)
    logs = [j * step for j in range(12, -121, -1)]
    weights = np.array([exact_exp(nu * (t - exact_exp(t) + 1)) for t in logs])
    kept = (np.cumsum(weights) > 0.001 * weights.sum()) & (
        np.cumsum(weights[::-1])[::-1] > 0.0025 * weights.sum()
    )
    return zip(np.exp(np.array(logs)[kept] / 2), weights[kept] / weights[kept].sum(), strict=True)


def specified_value(key, nu, lengths, angles, point):
    position = list(point)
    planes = [(0, 1, 1), (0, 2, -1), (1, 2, 1)]
    for (a, b, sign), angle in reversed(list(zip(planes, angles, strict=False))):
        cosine, sine = math.cos(sign * angle), math.sin(sign * angle)
        position[a], position[b] = (
            cosine * position[a] + sine * position[b],
            cosine * position[b] - sine * position[a],
        )
    total = 0
    for part, (width, weight) in enumerate(parts_of(nu)):
        axes = [([0], [1])] * (3 - len(point))
        for place in np.divide(position, lengths) / (1.2 * width):
            indices = math.floor(place) + np.arange(-2, 4)
            taps = np.exp(-((1.2 * (indices - place)) ** 2) / 2)
            axes.append((indices.tolist(), taps / np.linalg.norm(taps)))
        (planes, _), (rows, _), (places, _) = axes
        values = [[[noise(key, part, i, j, k) for k in places] for j in rows] for i in planes]
        total += weight**0.5 * np.einsum("ijk,i,j,k", values, *(taps for _, taps in axes))
    return total


@pytest.mark.parametrize(
    ("nu", "lengths", "angles"),
    [(0.5, [2], []), (1.5, [3, 0.5], [-4]), (7, [2, 30, 9], [0.5, 2.1, -0.3])],
)
def test_values_follow_the_specification(nu, lengths, angles):
    points = np.random.default_rng(1).normal(0, 4, (5, len(lengths)))
    keys = {"model": "matern", "nu": nu, "len_scale": lengths, "angles": angles or 0}
    values = at(points, mean=3, std=0.5, **keys)
    wanted = [specified_value(call_key(0, "tensor"), nu, lengths, angles, x) for x in points]
    assert values.dtype == float and values == pytest.approx(3 + 0.5 * np.array(wanted), abs=1e-5)


@pytest.mark.parametrize(
    ("model", "shape", "lengths", "angles"),
    [
        ("Gaussian", {}, [2, 30, 90], [0.5, 0.1, 0]),
        ("Gaussian", {}, [9, 1, 3], [-2, 0.7, 1.1]),
        ("Exponential", {}, [5, 1], [0.4]),
        ("Matern", {"nu": 2.5}, [1, 4, 2], [0.3, -1, 2.5]),
        ("Matern", {"nu": 0.3}, [7], []),
    ],
)
def test_samples_have_gstools_covariance(model, shape, lengths, angles):
    gstools = pytest.importorskip("gstools")
    count, axes = 200_000, len(lengths)
    oracle = getattr(gstools, model)(dim=axes, len_scale=lengths, angles=angles or 0, **shape)
    dice = np.random.default_rng(2)
    # Lags of up to two correlation lengths, along the turned axes and between them.
    directions = np.concatenate([np.eye(axes), dice.normal(0, 0.4, (3, axes)), np.eye(1, axes) * 2])
    lags = oracle.anisometrize(directions.T * lengths[0]).T
    centres = dice.uniform(-1e6, 1e6, (count, axes)) * (1 if axes > 1 else 1e3)
    points = centres + np.concatenate([np.zeros((1, axes)), lags])[:, None]
    values = at(points, model=model, len_scale=lengths, angles=angles or 0, **shape)
    assert values.var() == pytest.approx(1, abs=0.01)
    found = [np.corrcoef(values[0], each)[0, 1] for each in values[1:]]
    assert found == pytest.approx(oracle.cov_spatial(lags.T), abs=0.01)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("axes", [1, 2, 3])
def test_a_points_value_depends_on_nothing_but_the_point(axes, dtype):
    dice = np.random.default_rng(axes)
    points = dice.normal(0, 3, (1000, axes))
    keys = {"model": "exponential", "dtype": dtype, "lognormal": True}
    values = at(points, **keys)
    some = dice.permutation(1000)[:333]
    assert at(points[some], **keys).tobytes() == values[some].tobytes()
    assert at(points.reshape(10, 100, axes), **keys).tobytes() == values.tobytes()
    for flags in ["--set io.slab_size=1KiB", "--kernels portable"]:
        run(f"run deck.toml -o x.h5 --force {flags}", ranks=3)
        assert contents("x.h5")["tensor"] == values.tobytes()
    run("verify x.h5", ranks=2)


def test_a_grid_with_angles_has_the_values_of_its_cells_as_points():
    keys = {"model": "matern", "nu": 2, "len_scale": [1, 3, 9], "angles": [0.5, 0.1, 0]}
    size, spacing = [7, 20, 33], [0.5, 1, 0.25]
    cells = np.moveaxis(np.indices(size), 0, -1) * spacing
    values = at(cells, dtype="float32", **keys)
    deck({"name": "tensor", "factory": "gaussian_field", "size": size, "spacing": spacing} | keys)
    job = "run deck.toml -o x.h5 --set io.slab_size=1KiB"
    run(f"{job} --time-limit 0s", status=75)
    run(f"{job} --resume", ranks=3)
    assert contents("x.h5")["tensor"] == values.tobytes()
    run("verify x.h5")


def test_angles_of_zero_are_none():
    assert digests("gaussian_field 9 8 7 --angles 0x0x0 --discard") == digests(
        "gaussian_field 9 8 7 --discard"
    )


def test_points_may_be_a_tensor_a_list_or_a_flag_and_ignore_the_decks_grid():
    points = [[0.5, 1], [-2, 3], [7, 0]]
    values = at(np.array(points, np.float32), std=[1, 2, 3])
    listed = {"name": "xy", "factory": "tensor", "values": points}
    grid = {"name": "grid", "factory": "zeros", "size": [2, 3]}
    for given in (points, "xy"):
        deck(AT_POINTS | {"points": given, "std": [1, 2, 3]}, listed, grid, top="spacing = 0.1")
        assert generated("run deck.toml").tobytes() == values.tobytes()
        run("verify generated.h5")
    by_flag = generated("gaussian_field --points mesh.h5:/xyz --stream tensor")
    assert np.array_equal(by_flag * np.float32([1, 2, 3]), values)


@pytest.mark.memory
def test_a_rank_holds_only_its_own_points():
    many = {"name": "xyz", "factory": "rand", "size": [10**12, 3], "store": False}
    deck(many, AT_POINTS | {"points": "xyz"})
    facts = report("run deck.toml --as-rank 7/1000000")
    assert facts["generated_bytes"] > 0 and facts["peak_resident_bytes"] < 100 << 20


@pytest.mark.parametrize("count", [9, 100_000])
@pytest.mark.parametrize("bad", [math.nan, math.inf, -1e30])
def test_points_that_are_not_finite_or_too_far_are_refused(bad, count):
    points = np.zeros((count, 3))
    points[-2, 1] = bad
    mesh(points)
    deck(AT_POINTS)
    message = refusal("run deck.toml -o x.h5", ranks=2)
    assert "expected every coordinate of points in [" in message and f"got {bad}" in message


@pytest.mark.parametrize(
    ("keys", "part"),
    [
        ({"angles": 0.5}, "a field of 3 dimensions has 3 angles, got 1"),
        ({"angles": [45, 0, 0]}, "expected angles in radians"),
        ({"points": [[1, 2]], "angles": [1, 2]}, "has 1 angle, got 2"),
        ({"points": [1, 2, 3]}, "such as [N, 3], got size [3]"),
        ({"points": [[1, 2, 3, 4]]}, "a last axis of 1 to 3 coordinates"),
        ({"points": 5, "size": 4}, "got one number"),
        ({"size": 5}, "points of size [4, 3] give the size [4], not [5]"),
        ({"len_scale": [1, 2]}, "one for each of 3 dimensions, got 2"),
        ({"periodic": True}, "cannot be periodic"),
        ({"spacing": 2}, "has no spacing"),
        ({"solenoidal": True}, "needs a grid"),
        ({"points": 0, "size": [9, 9], "angles": 1, "periodic": True}, "cannot be periodic"),
    ],
)
def test_bad_arguments_are_refused_by_name(keys, part):
    mesh(np.zeros((4, 3)))
    deck(AT_POINTS | keys)
    assert part in refusal("run deck.toml -o x.h5")

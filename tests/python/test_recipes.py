"""Indexing a recipe, against NumPy's indexing of the whole."""

import random

import numpy as np
import pytest

import kindling as kd


def random_index(dice, shape):
    def bound(size):
        return dice.choice([None, dice.randint(-size - 2, size + 2)])

    index = [
        dice.randrange(-n, n)
        if dice.random() < 0.3
        else slice(bound(n), bound(n), dice.choice([None, 1, 2, 7, -1, -3]))
        for n in shape[: dice.randint(0, len(shape))]
    ]
    for extra in (None, ...):
        if dice.random() < 0.2:
            index.insert(len(index) if extra is ... else dice.randint(0, len(index)), extra)
    if index and isinstance(index[0], slice) and dice.random() < 0.3:
        index[0] = [dice.randrange(-shape[0], shape[0]) for _ in range(dice.randint(1, 4))]
    return tuple(index)


@pytest.mark.parametrize(
    "make",
    [
        lambda size: kd.recipe.randn(size),
        lambda size: kd.recipe.rand(size, generator=kd.Generator(1, "mt19937")),
        lambda size: kd.recipe.gaussian_field(size, len_scale=[2, 3, 4]),
        lambda size: kd.recipe.normal(kd.recipe.arange(size[-1]), 1.0, size),
    ],
)
def test_any_index_gives_numpys_elements_of_a_recipe_and_of_its_file(make):
    recipe, dice = make((9, 20, 33)), random.Random(1)
    whole = np.asarray(recipe)
    kd.write("whole.h5", {"x": recipe}, sync=False)
    for _ in range(150):
        index = random_index(dice, recipe.shape)
        assert np.array_equal(recipe[index], whole[index]), index
        assert np.array_equal(kd.read("whole.h5", "x", index), whole[index]), index
    assert np.array_equal(recipe[np.array([[1, 2], [8, 1]])], whole[[[1, 2], [8, 1]]])
    assert recipe[[]].shape == (0, 20, 33)


def test_only_the_chosen_elements_are_made():
    recipe = kd.recipe.randn(10**12, 4096)
    corners = recipe[:: 10**11, ::1500]
    assert corners.shape == (10, 3)
    assert corners[9, 2].item() == recipe[9 * 10**11, 3000].item()
    assert recipe[[500, -1]][0].tolist() == recipe[500:504][0].tolist()
    long = kd.recipe.randn(5_000_000)
    assert np.array_equal(long[3::2], np.asarray(long)[3::2])


def test_a_box_wraps_into_an_array():
    recipe, halo = kd.recipe.rand(6, 5), np.empty((4, 5), np.float32)
    recipe.materialize_into(halo, (-1, 0), periodic=[0])
    assert np.array_equal(halo, np.asarray(recipe)[[5, 0, 1, 2]])


@pytest.mark.parametrize("index", [4, (0, 0, 0), (..., ...), [9], [True], (0, [1]), [0.5]])
def test_a_bad_index_is_an_index_error(index):
    with pytest.raises(IndexError):
        kd.recipe.randn(4, 4)[index]


@pytest.mark.parametrize("dtype", [kd.float32, kd.int16, kd.bool])
def test_dask_and_zarr_read_a_recipe(dtype):
    arrays, zarr = pytest.importorskip("dask.array"), pytest.importorskip("zarr")
    recipe = kd.recipe.randint(2, (100, 50), dtype=dtype)
    assert np.array_equal(arrays.from_array(recipe, chunks=(30, 20)).compute(), recipe)
    assert np.array_equal(zarr.from_array({}, data=recipe, chunks=(30, 20))[...], recipe)
    assert np.array_equal(zarr.array(recipe)[...], recipe)

"""What the packages of releases wrote, from the calls below, still opens and resumes."""

import pickle
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

import kindling as kd


@pytest.fixture(autouse=True)
def released_files(fresh_start):
    shutil.copytree(Path(__file__).with_name("data"), ".", dirs_exist_ok=True)


def recipes():
    generator = kd.Generator(7)
    return {
        "k": kd.recipe.gaussian_field((24, 40), len_scale=0.5, spacing=0.1, generator=generator),
        "waits": kd.recipe.exponential(1e6, (2000,), dtype=kd.float16, generator=generator),
    }


def test_a_write_that_was_interrupted_resumes():
    digests = kd.write("release_1_1_stopped.h5", recipes(), resume=True)
    assert digests == kd.write("release_1_1.h5", recipes(), resume=True)
    for name in digests:
        finished = kd.read("release_1_1.h5", name)
        assert np.array_equal(kd.read("release_1_1_stopped.h5", name), finished)


def test_pickles_load():
    tensor, recipe, generator = pickle.loads(Path("release_1_1.pickle").read_bytes())
    again = kd.Generator(7)
    assert tensor.tolist() == [0, 1, 2, 3, 4, 5]
    assert recipe[:].tolist() == kd.randn(3, generator=again).tolist()
    assert generator.get_state() == again.get_state()


def test_pickles_of_1_2_load():
    tensor, recipe, generator = pickle.loads(Path("release_1_2.pickle").read_bytes())
    again = kd.Generator(7)
    assert tensor.tolist() == kd.randn(1, 2, 2, 2, generator=again).tolist()
    assert tensor.requires_grad and tensor.stride() == (8, 1, 4, 2)
    field = kd.gaussian_field(
        (), len_scale=3, points=np.array([[0.0, 1], [5, -2]]), generator=again
    )
    assert recipe[:].tolist() == field.tolist()
    assert generator.get_state() == again.get_state()


def test_a_stopped_write_resumes_from_its_stored_recipes():
    with h5py.File("release_1_1_stopped.h5.partial") as file:
        stored = {name: kd.Recipe.from_json(file[name].attrs["recipe"]) for name in recipes()}
    assert kd.write("release_1_1_stopped.h5", stored, resume=True) == kd.write(
        "release_1_1.h5", recipes(), resume=True
    )


# The signs for ohm and angstrom, and Bengali's "ko" in two pieces, with what a deck of 1.0.0 gave.
@pytest.mark.parametrize(
    ("name", "digest"),
    [
        ("\u2126", "515d4ce44df8174c"),
        ("\u212b", "51d0a74946bbcd65"),
        ("\u0995\u09c7\u09be", "532167d16c35feae"),
    ],
)
def test_a_name_that_decks_now_refuse_keeps_its_values_in_a_fork(name, digest):
    recipe = kd.recipe.rand(3, generator=kd.Generator(0).fork(name))
    assert kd.write("a.h5", {"x": recipe}) == {"x": digest}

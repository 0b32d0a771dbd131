"""Files that releases wrote still open and resume. The decks in data/ say how each was made."""

import shutil

import h5py
import numpy as np
import pytest
from driver import ROOT, contents, digests, files, report, run

DATA = ROOT / "tests/program/data"
SETTINGS = {
    "compressed": "--compress --grid 1x2",
    "chunked": "--engine mt19937 --set io.chunks=[7,16]",
}


@pytest.fixture(autouse=True)
def released_files(in_scratch_folder):
    shutil.copytree(DATA, ".", dirs_exist_ok=True)


def assert_same_file(new, old):
    assert contents(new) == contents(old)
    with h5py.File(old) as want, h5py.File(new) as got:
        assert dict(got.attrs) == dict(want.attrs)
        for name in contents(old):
            np.testing.assert_equal(dict(got[name].attrs), dict(want[name].attrs))
            assert got[name].chunks == want[name].chunks
            assert got[name].compression == want[name].compression


@pytest.mark.parametrize("name", ["format1", *(f"format1_{kind}" for kind in SETTINGS)])
def test_a_file_of_format_one_still_verifies(name):
    assert "0 by digest only, 0 not checked, 0 wrong" in run(f"verify {name}.h5").stdout


@pytest.mark.parametrize("kind", SETTINGS)
def test_the_same_command_makes_the_same_file(kind):
    old = f"format1_{kind}.h5"
    job = f"run released.toml {SETTINGS[kind]}"
    made = digests(f"{job} -o new.h5", ranks=2)
    assert digests(f"{job} -o {old} --resume", ranks=2) == made
    assert_same_file("new.h5", old)


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_job_that_was_stopped_resumes(ranks):
    facts = report("run released.toml --seed random --resume -o format1_stopped.h5", ranks=ranks)
    assert (facts["seed"], facts["resumed_bytes"]) == ("1711287290360459162", 6600)
    run(f"run released.toml --seed {facts['seed']} -o clean.h5")
    assert contents("format1_stopped.h5") == contents("clean.h5")
    assert [name for name in files() if "format1_stopped" in name] == ["format1_stopped.h5"]
    run("verify format1_stopped.h5")


@pytest.mark.parametrize("kind", ["plain", "compressed", "unusual", "philox"])
def test_a_file_of_1_1_still_verifies(kind):
    assert "0 by digest only, 0 not checked, 0 wrong" in run(f"verify release_1_1_{kind}.h5").stdout


def test_a_file_of_1_1_whose_input_does_not_repeat_still_verifies():
    assert "2 by digest only, 0 not checked, 0 wrong" in run("verify release_1_1_pool.h5").stdout


@pytest.mark.parametrize(("kind", "flags"), [("plain", ""), ("compressed", "--compress")])
def test_a_deck_of_1_1_makes_the_same_file_with_its_attributes_and_aliases(kind, flags):
    old = f"release_1_1_{kind}.h5"
    made = digests(f"run released_1_1.toml {flags} -o new.h5", ranks=2)
    assert digests(f"run released_1_1.toml {flags} -o {old} --resume") == made
    assert_same_file("new.h5", old)
    with h5py.File("new.h5") as file:
        assert file["velocity"] == file["flow/u0"] and file["tied/bias"] == file["bias"]


@pytest.mark.parametrize(
    ("kind", "job", "ranks", "finished"),
    [
        ("plain", "released_1_1.toml --seed random", 3, None),
        ("compressed", "released_1_1.toml --compress", 3, "compressed"),
        ("collective", "released_1_1.toml --set io.collective=true", 2, "plain"),
        ("unusual", "unusual_1_1.toml", 2, "unusual"),
        ("philox", "philox_1_1.toml", None, "philox"),
    ],
)
def test_a_job_that_1_1_stopped_resumes(kind, job, ranks, finished):
    output = f"release_1_1_stopped_{kind}.h5"
    facts = report(f"run {job} --resume -o {output}", ranks=ranks)
    assert facts["resumed_bytes"] > 0 and facts["generated_bytes"] > 0
    if not finished:
        run(f"run released_1_1.toml --seed {facts['seed']} -o clean.h5")
    assert contents(output) == contents(f"release_1_1_{finished}.h5" if finished else "clean.h5")
    assert [name for name in files() if name.startswith(output)] == [output]
    run(f"verify {output}")
    assert report(f"run {job} --resume -o {output}")["outcome"] == "already_complete"


FLAGS_OF_1_2 = {"plain": "", "compressed": "--compress", "parts": "--files 2"}


@pytest.mark.parametrize("kind", FLAGS_OF_1_2)
def test_a_file_of_1_2_verifies_and_its_deck_makes_the_same(kind):
    old = f"release_1_2_{kind}.h5"
    assert "0 by digest only, 0 not checked, 0 wrong" in run(f"verify {old}").stdout
    job = f"run released_1_2.toml {FLAGS_OF_1_2[kind]}"
    assert digests(f"{job} -o new.h5", ranks=2) == digests(f"{job} -o {old} --resume")
    assert contents("new.h5") == contents(old)
    with h5py.File(old) as want, h5py.File("new.h5") as got:
        assert set(got.attrs) == set(want.attrs) and got.attrs["deck"] == want.attrs["deck"]
        assert got["velocity"].dims[0][0].attrs["units"] == "m"


@pytest.mark.parametrize(("kind", "ranks"), [("plain", 3), ("compressed", None), ("parts", 3)])
def test_a_job_that_1_2_stopped_resumes(kind, ranks):
    output = f"release_1_2_stopped_{kind}.h5"
    facts = report(f"run released_1_2.toml {FLAGS_OF_1_2[kind]} --resume -o {output}", ranks=ranks)
    assert facts["resumed_bytes"] > 0 and facts["generated_bytes"] > 0
    assert contents(output) == contents("release_1_2_plain.h5")
    left = [name for name in files() if name.startswith(f"release_1_2_stopped_{kind}")]
    assert all(name.endswith(".h5") for name in left)
    run(f"verify {output}")

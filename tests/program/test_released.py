"""Files that release 1.0.0 wrote, from data/released.toml, still open and resume."""

import shutil

import h5py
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


@pytest.mark.parametrize("name", ["format1", *(f"format1_{kind}" for kind in SETTINGS)])
def test_a_file_of_format_one_still_verifies(name):
    assert "0 by digest only, 0 not checked, 0 wrong" in run(f"verify {name}.h5").stdout


@pytest.mark.parametrize("kind", SETTINGS)
def test_the_same_command_makes_the_same_file(kind):
    old = f"format1_{kind}.h5"
    job = f"run released.toml {SETTINGS[kind]}"
    made = digests(f"{job} -o new.h5", ranks=2)
    assert digests(f"{job} -o {old} --resume", ranks=2) == made
    assert contents("new.h5") == contents(old)
    with h5py.File(old) as want, h5py.File("new.h5") as got:
        assert dict(got.attrs) == dict(want.attrs)
        for name in contents(old):
            assert dict(got[name].attrs) == dict(want[name].attrs)
            assert got[name].chunks == want[name].chunks
            assert got[name].compression == want[name].compression


@pytest.mark.parametrize("ranks", [None, 3])
def test_a_job_that_was_stopped_resumes(ranks):
    facts = report("run released.toml --seed random --resume -o format1_stopped.h5", ranks=ranks)
    assert (facts["seed"], facts["resumed_bytes"]) == ("1711287290360459162", 6600)
    run(f"run released.toml --seed {facts['seed']} -o clean.h5")
    assert contents("format1_stopped.h5") == contents("clean.h5")
    assert [name for name in files() if "stopped" in name] == ["format1_stopped.h5"]
    run("verify format1_stopped.h5")

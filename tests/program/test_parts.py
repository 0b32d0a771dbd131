"""An output of several files."""

import os
import random
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from driver import contents, deck, digests, files, inspected, refusal, report, run

JOB = "run deck.toml -o x.h5"


@pytest.fixture(autouse=True)
def job_deck(in_scratch_folder):
    deck(
        {"name": "a", "factory": "randn", "size": [3, 301, 403]},
        {"name": "100%/b{0..5}", "factory": "randint", "high": 9, "size": 999},
        {"name": "scalar", "factory": "rand", "size": []},
        {"name": "nothing", "factory": "rand", "size": [0, 4]},
        {"name": "ones", "factory": "ones", "size": [40, 50]},
        {"name": "field", "factory": "gaussian_field", "len_scale": 2, "size": [40, 50, 60]},
        {"name": "noisy", "factory": "normal", "mean": "field"},
        {"name": "same", "alias": "a"},
    )


def parts():
    return [name for name in files() if name.startswith("x.") and name.count(".") >= 3]


@pytest.mark.parametrize(
    ("ranks", "count", "flags"),
    [
        (None, 3, ""),
        (3, 2, "--method mpiio --write-constants"),
        (2, 5, "--compress"),
        (4, 2, "--set io.collective=true --set io.chunks=9x9x9"),
        (3, "rank", "--no-sync"),
        (2, 300, "--no-sync"),
    ],
)
def test_it_reads_as_the_single_file_does_also_after_a_move(ranks, count, flags):
    Path("here").mkdir()
    found = digests(f"run deck.toml -o here/50%.h5 --files {count} {flags}", ranks=ranks)
    assert len(os.listdir("here")) == 1 + (ranks if count == "rank" else count)
    assert found == digests("run deck.toml -o one.h5")
    os.rename("here", "there")
    assert contents("there/50%.h5") == contents("one.h5")
    dumps = [
        subprocess.check_output(["h5dump", "-d", "noisy", "-A", "0", name]).split(b"\n", 1)[1]
        for name in ["there/50%.h5", "one.h5"]
    ]
    assert dumps[0] == dumps[1]
    assert "13 regenerated" in run("verify there/50%.h5", ranks=2).stdout
    run("verify there/50%.h5 --digests")
    assert inspected("there/50%.h5")["a"]["max"] == inspected("one.h5")["a"]["max"]


def test_the_files_are_the_same_on_any_ranks():
    made = []
    for ranks in [None, 2, 5]:
        run(f"{JOB} --files 3", ranks=ranks)
        made.append({name: Path(name).read_bytes() for name in ["x.h5", *parts()]})
        for name in made[-1]:
            os.remove(name)
    assert made[0] == made[1] == made[2]


@pytest.mark.parametrize("flags", ["", "--compress"])
def test_it_resumes_on_other_ranks_and_is_named_only_when_whole(flags):
    dice = random.Random(3)
    job = f"{JOB} {flags} --files rank --set io.slab_size=64KiB --seed random --resume"
    first = report(f"{job} --time-limit 0s", ranks=4, status=75)
    done = first["generated_bytes"]
    for _ in range(3):
        assert "x.h5" not in files()
        found = report(f"{job} --time-limit 0s", ranks=dice.choice([None, 2, 5]), status=75)
        assert found["generated_bytes"] > 0 and found["resumed_bytes"] <= done
        done += found["generated_bytes"]
    last = report(job, ranks=3)
    assert (last["io"]["files"], last["resumed_bytes"], len(parts())) == (4, done, 4)
    run(f"run deck.toml -o one.h5 --seed {first['seed']}")
    assert contents("x.h5") == contents("one.h5")
    assert report(job)["outcome"] == "already_complete"


@pytest.mark.parametrize("harm", ["missing", "foreign", "swapped", "truncated"])
def test_a_part_that_is_not_the_right_one_fails_every_reader(harm):
    run("run deck.toml -o other.h5 --files 4 --seed 1")
    run(f"{JOB} --files 4")
    victim = parts()[0]
    if harm == "missing":
        os.remove(victim)
        with h5py.File("x.h5") as file:
            assert np.isnan(file["a"][0, 0, 0]) and np.isfinite(file["a"][2, 300, 0])
    elif harm == "truncated":
        os.truncate(victim, 9000)
    else:
        shutil.copy(parts()[1] if harm == "swapped" else next(Path().glob("other.*.0.h5")), victim)
    for command in [
        "verify x.h5",
        "inspect x.h5",
        "inspect x.h5 a --no-statistics",
        f"{JOB} --resume",
    ]:
        result = run(command, status=1)
        assert victim in result.stderr + result.stdout


def test_a_wrong_value_in_a_part_is_found_at_its_index_in_the_tensor():
    run(f"{JOB} --files 4")
    with h5py.File("x.h5", "r+") as file:
        file["a"][2, 200, 7] = 99
    assert "index [2, 200, 7]" in run("verify x.h5", status=1, ranks=3).stderr


def test_old_parts_stay_whole_until_they_are_replaced_and_then_go():
    run(f"{JOB} --files 3")
    os.chmod("x.h5", 0o640)
    old = {name: Path(name).read_bytes() for name in parts()}
    for _ in range(2):
        run(f"{JOB} --files 3 --force --time-limit 0s --set io.slab_size=4KiB", status=75)
        assert len(parts()) == 5 and all(Path(name).read_bytes() == old[name] for name in old)
    run(f"{JOB} --resume")
    assert len(parts()) == 3 and not set(parts()) & set(old)
    assert {os.stat(name).st_mode & 0o777 for name in parts()} == {0o640}
    shutil.copy("x.h5", "copy.h5")
    run("ones 3 -o copy.h5 --force")
    run("verify x.h5")
    run(f"{JOB} --files 2 --force --repeat 3")
    assert len(parts()) == 2
    run(f"{JOB} --force")
    assert parts() == []


def test_a_failed_verdict_replaces_no_part():
    run(f"{JOB} --files 3")
    old = {name: os.stat(name).st_ino for name in parts()}
    run(f"{JOB} --files 3 --force --set digest=0123456789abcdef", status=1)
    assert all(os.stat(name).st_ino == inode for name, inode in old.items())
    assert contents("x.h5") == contents("x.failed.h5")


def test_a_failure_in_one_part_ends_all_and_names_its_rank():
    faults = {"after": 100_000, "rank": 3}
    message = refusal(f"{JOB} --files 2", status=1, ranks=4, faults=faults)
    assert message.startswith("kindling: rank 3: cannot write x.") and "x.h5" not in files()
    run(f"{JOB} --resume")
    run("verify x.h5")


def test_what_cannot_be_is_refused():
    assert "choose one" in refusal(f"{JOB} --files 2 --grid 1")
    assert "node or rank" in refusal(f"{JOB} --files many")
    assert "--files" in refusal(f"{JOB} --files 0")
    run(f"{JOB} --files 2")
    assert "verify that output" in refusal(f"verify {parts()[0]}")

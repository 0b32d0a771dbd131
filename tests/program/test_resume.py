import errno
import filecmp
import itertools
import json
import os
import random
import shutil
import signal
import time
from pathlib import Path

import driver
import h5py
import numpy as np
import pytest
from driver import contents, deck, files, has_progress, kill, refusal, report, run, wait_until

SLOW = {"delay": 60_000}  # about two seconds for this job on two ranks
TENSORS = [
    {"name": "w{0..2}", "factory": "randn", "size": [2000, 3001]},
    {"name": "z", "factory": "ones", "size": 9},
]
JOB = "run deck.toml -o x.h5 --set io.slab_size=1MiB"


@pytest.fixture(autouse=True)
def job_deck(in_scratch_folder):
    deck(*TENSORS)


def start(arguments, ranks=2, **faults):
    return driver.start(arguments, ranks, SLOW | faults)


def wait_for_progress():
    wait_until(lambda: has_progress("x.h5"))


def assert_same_as_uninterrupted(flags="", ranks=None):
    run(f"run deck.toml -o clean.h5 --force --no-sync {flags}", ranks=ranks)
    assert Path("x.h5").read_bytes() == Path("clean.h5").read_bytes()
    assert [name for name in files() if name.startswith("x.h5.")] == []


@pytest.mark.parametrize("engine", ["xorshift64", "mt19937", "philox"])
def test_a_killed_job_resumes_on_other_ranks_without_redoing_work(engine):
    job = start(f"{JOB} --engine {engine}")
    wait_for_progress()
    kill(job)
    assert "--resume" in refusal(f"{JOB} --engine {engine}")
    assert "other tensors" in refusal(f"{JOB} --engine {engine} --seed 1 --resume")
    assert "unfinished" in run("verify x.h5.partial", status=1).stderr
    facts = report(f"{JOB} --engine {engine} --resume --set io.slab_size=64KiB", ranks=3)
    assert (
        facts["resumed_bytes"] > 0
        and facts["resumed_bytes"] + facts["generated_bytes"] == 3 * 4 * 2000 * 3001
    )
    assert facts["share_bytes"]["max"] < 1.25 * facts["share_bytes"]["mean"]
    assert_same_as_uninterrupted(f"--engine {engine}")


def test_a_job_killed_at_random_moments_ends_identical():
    dice = random.Random(1)
    for longest in [0.005, 0.02, 0.1, 0.8, 0.8]:
        job = start(f"{JOB} --resume")
        wait_until(Path("x.h5.journal").exists)
        time.sleep(dice.uniform(0, longest))
        kill(job)
    run(f"{JOB} --resume")
    assert_same_as_uninterrupted()


def test_sigusr1_stops_in_order_and_resume_adopts_chunks_and_random_seed():
    job = start(f"{JOB} --grid 1x2 --seed random")
    wait_for_progress()
    job.send_signal(signal.SIGUSR1)
    assert job.communicate()[1].count("stopped on request") == 1 and job.returncode == 75
    facts = report(f"{JOB} --seed random --resume", ranks=3)
    assert facts["resumed_bytes"] > 0
    assert_same_as_uninterrupted(f"--grid 1x2 --seed {facts['seed']}", ranks=2)
    assert report(f"{JOB} --seed random --resume")["outcome"] == "already_complete"


def test_sigterm_leaves_a_file_that_resumes(monkeypatch):
    monkeypatch.delenv("OMPI_MCA_odls_base_sigkill_timeout", raising=False)
    job = start(JOB, delay=150_000)
    wait_for_progress()
    job.terminate()
    job.communicate()
    assert report(f"{JOB} --resume")["resumed_bytes"] > 0
    assert_same_as_uninterrupted()


@pytest.mark.parametrize("flags", ["--no-sync", "--compress"])
def test_a_time_limit_stops_with_status_75(flags):
    assert (
        report(f"{JOB} {flags} --time-limit 1s", ranks=2, status=75, faults=SLOW)["outcome"]
        == "stopped"
    )
    assert "x.h5" not in files()
    run(f"{JOB} {flags} --resume", ranks=2)
    run("verify x.h5")


@pytest.mark.parametrize("no_locks", [0, 1])
def test_a_second_job_cannot_spoil_the_first(no_locks):
    job = start(JOB, no_locks=no_locks)
    wait_for_progress()
    if no_locks:
        assert "no locks" in refusal(f"{JOB} --seed 5", faults={"no_locks": 1})
    else:
        assert "another job" in refusal(f"{JOB} --seed 5 --force", status=1)
    job.communicate()
    assert job.returncode == 0
    assert_same_as_uninterrupted()


def test_a_foreign_or_truncated_partial_file_is_refused_and_kept():
    run(f"{JOB} --time-limit 1s", ranks=2, status=75, faults=SLOW)
    os.truncate("x.h5.partial", 5000)
    assert "truncated" in refusal(f"{JOB} --resume", ranks=2)
    os.remove("x.h5.journal")
    Path("x.h5.partial").write_text("notes")
    assert "not a whole HDF5 file" in refusal(f"{JOB} --resume")
    assert Path("x.h5.partial").read_text() == "notes"


SMALL = "run small.toml -o x.h5 --set io.slab_size=8KiB"
WAYS = ["", "--no-sync", "--compress", "--set io.collective=true"]


def small_deck():
    scalar = {"name": "s", "factory": "randn", "size": []}
    tensor = {"name": "w", "factory": "randn", "size": [90, 70]}
    return deck(
        scalar, tensor, scalar | {"name": "t{0..1}"}, top="io.chunks = [16, 32]", path="small.toml"
    )


@pytest.mark.parametrize("flags", WAYS)
def test_a_job_with_no_time_at_all_gets_further_on_each_run(flags):
    small_deck()
    facts = report(f"{SMALL} {flags} --resume --time-limit 0s", ranks=2, status=75)
    for ranks in [3, None]:
        done = facts["resumed_bytes"] + facts["generated_bytes"]
        assert facts["generated_bytes"] > 0
        job = driver.start(f"{SMALL} {flags} --resume --time-limit 0s --report r.json", ranks)
        job.communicate()
        facts = json.loads(Path("r.json").read_text())
        assert facts["resumed_bytes"] == done
        if job.returncode != 75:
            break
    run(f"{SMALL} {flags} --resume")
    run("verify x.h5")


@pytest.mark.parametrize("fault", [{"kill": 1}, {"errno": errno.EIO}], ids=["killed", "failed"])
@pytest.mark.parametrize(
    ("flags", "calls"), [("--no-sync", 7), ("--no-sync --method mpiio", 10), ("--compress", 10)]
)
def test_a_job_ended_at_any_call_resumes_and_the_file_it_replaces_stays_whole(
    flags, calls, fault, monkeypatch
):
    monkeypatch.setenv("KINDLING_MPI", "off")  # which would take most of the time to start
    run(f"run {small_deck()} -o clean.h5")
    run("ones 3 -o old.h5")
    for call in itertools.count(1):
        shutil.copy("old.h5", "x.h5")
        run(f"{SMALL} {flags} --force --time-limit 0s", status=75)
        job = driver.start(f"{SMALL} {flags} --resume", faults=fault | {"call": call})
        job.communicate()
        if job.returncode == 0:
            break
        assert job.returncode == (-signal.SIGKILL if "kill" in fault else 1)
        assert contents("x.h5") == contents("old.h5")
        assert report(f"{SMALL} {flags} --resume")["resumed_bytes"] > 0
        assert contents("x.h5") == contents("clean.h5"), call
    assert call > calls


@pytest.mark.parametrize("flags", ["--method posix", "--method mpiio", "--files 2", "--force"])
def test_a_job_killed_at_any_call_while_it_creates_its_file_resumes(flags, monkeypatch):
    monkeypatch.setenv("KINDLING_MPI", "off")
    deck({"name": "x{0..3}", "factory": "randn", "size": 999}, top="io.sync = false")
    run("run deck.toml -o clean.h5")
    for call in itertools.count(1):
        for name in Path().glob("x.*"):
            name.unlink()
        if flags == "--force":
            run("ones 3 -o x.h5")
        job = driver.start(f"run deck.toml -o x.h5 {flags}", faults={"kill": 1, "call": call})
        job.communicate()
        if job.returncode == 0:
            break
        # Until it has begun, nothing records that a job was forced.
        if flags != "--force" or "x.h5.partial" in files():
            run(f"run deck.toml -o x.h5 {flags.replace('--force', '')} --resume")
            assert contents("x.h5") == contents("clean.h5"), call
    assert call > 5


@pytest.mark.parametrize("seed", ["3", "random"])
def test_a_forced_job_that_stops_is_resumed_and_then_replaces_the_file(seed):
    job = f"{SMALL} --seed {seed}"
    old = report(f"run {small_deck()} -o x.h5 --seed {seed.replace('3', '4')}")
    assert "in place of --force" in run(f"{job} --force --time-limit 0s", status=75).stderr
    assert report(f"{SMALL} --seed {old['seed']} --resume")["outcome"] == "already_complete"
    facts = report(f"{job} --resume", ranks=2)
    assert facts["resumed_bytes"] > 0 and facts["seed"] != old["seed"]
    run(f"run small.toml -o clean.h5 --seed {facts['seed']}")
    assert contents("x.h5") == contents("clean.h5")


def test_a_file_that_arrived_after_the_job_stopped_is_not_replaced():
    run(f"run {small_deck()} -o x.h5 --seed 1")
    run(f"{SMALL} --force --time-limit 0s", status=75)
    Path("x.h5").write_text("precious")
    assert "move it" in refusal(f"{SMALL} --resume")
    assert Path("x.h5").read_text() == "precious"
    os.remove("x.h5")
    assert report(f"{SMALL} --resume")["resumed_bytes"] > 0


@pytest.mark.parametrize(("first", "then"), [("", "--compress"), ("--compress", "")])
def test_progress_is_not_dropped_for_a_change_of_compression(first, then):
    small_deck()
    run(f"{SMALL} {first} --time-limit 0s", status=75)
    assert "compression; continue it that way" in refusal(f"{SMALL} {then} --resume")
    assert report(f"{SMALL} {first} --resume")["resumed_bytes"] > 0


def test_a_token_left_by_a_kill_does_not_stay_in_the_file():
    run(f"{JOB} --time-limit 0s", status=75)
    with open("x.h5.partial", "ab") as file:
        file.write(b"12345678")
    run(f"{JOB} --resume", ranks=2)
    assert_same_as_uninterrupted()


def test_a_partial_file_replaced_under_a_running_job_is_not_published():
    job = start(JOB)
    wait_for_progress()
    shutil.copy("x.h5.partial", "copy")
    os.rename("copy", "x.h5.partial")
    assert "removed or replaced" in job.communicate()[1] and job.returncode == 1
    assert "x.h5" not in files()


@pytest.mark.parametrize("flags", ["", "--compress"])
def test_an_older_copy_of_the_partial_file_is_refused(flags):
    stop = f"{JOB} {flags} --resume --time-limit 0s"
    run(stop, ranks=2, status=75)
    shutil.copy("x.h5.partial", "older")
    run(stop, ranks=3, status=75)
    shutil.copy("older", "x.h5.partial")
    assert "--force to start again" in refusal(f"{JOB} {flags} --resume", ranks=2)
    assert filecmp.cmp("older", "x.h5.partial", shallow=False)


@pytest.mark.parametrize("again", ["--resume", "--force"])
@pytest.mark.parametrize("flags", ["", "--compress"])
def test_without_locks_a_suspended_job_that_wakes_spoils_nothing(flags, again):
    tensor = {"name": "x", "factory": "randn", "size": [8192, 2048]}
    job = f"run {deck(tensor)} -o x.h5 --set io.slab_size=256KiB {flags}"
    first = driver.start(job, faults=SLOW | {"no_locks": 1})  # no launcher, so that it stops
    wait_until(lambda: has_progress("x.h5"))
    first.send_signal(signal.SIGSTOP)
    run(f"{job} {again}", ranks=2, faults={"no_locks": 1})
    finished = Path("x.h5").read_bytes()
    first.send_signal(signal.SIGCONT)
    assert "kindling: x.h5." in first.communicate()[1] and first.returncode == 1
    assert files() == ["deck.toml", "x.h5"]
    changed = np.flatnonzero(np.fromfile("x.h5", np.uint8) != np.frombuffer(finished, np.uint8))
    if changed.size > 0:
        # Stopped inside a write, it fills the room that it had reserved, which the other left empty.
        assert (flags, again) == ("--compress", "--resume")
        assert not any(finished[changed[0] : changed[-1] + 1])
        with h5py.File("x.h5") as file:
            chunks = map(file["x"].id.get_chunk_info, range(file["x"].id.get_num_chunks()))
            assert all(
                chunk.byte_offset + chunk.size <= changed[0] or chunk.byte_offset > changed[-1]
                for chunk in chunks
            )
    run("verify x.h5")

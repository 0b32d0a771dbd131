import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest
from driver import command, deck, files, refusal, report, run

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
    return subprocess.Popen(
        command(arguments, ranks, SLOW | faults),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for_journal(size):
    deadline = time.monotonic() + 60
    while not (os.path.exists("x.h5.journal") and os.path.getsize("x.h5.journal") > size):
        assert time.monotonic() < deadline
        time.sleep(0.002)


def wait_for_progress():
    wait_for_journal(4096)


def kill(job):
    """Kills the launcher and every process below it at one moment."""

    def family(pid):
        children = [
            int(c)
            for f in Path(f"/proc/{pid}/task").glob("*/children")
            for c in f.read_text().split()
        ]
        return [pid, *(member for child in children for member in family(child))]

    for pid in family(job.pid):
        os.kill(pid, signal.SIGKILL)
    job.communicate()
    time.sleep(0.2)


def assert_same_as_uninterrupted(flags="", ranks=None):
    run(f"run deck.toml -o clean.h5 --force --no-sync {flags}", ranks=ranks)
    assert Path("x.h5").read_bytes() == Path("clean.h5").read_bytes()
    assert [name for name in files() if name.startswith("x.h5.")] == []


@pytest.mark.parametrize("engine", ["xorshift64", "mt19937"])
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
        wait_for_journal(-1)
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


def test_sigterm_leaves_a_file_that_resumes():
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

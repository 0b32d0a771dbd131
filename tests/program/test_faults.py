"""A job that cannot finish ends promptly, names the cause once, and leaves no finished file."""

import errno
import os
from pathlib import Path

import pytest
from driver import (
    IS_OPEN_MPI,
    deck,
    files,
    has_progress,
    io_layers,
    mounting,
    refusal,
    report,
    run,
    start,
)

JOB = "randn 4096 2048 -o x.h5"
LAYERS = io_layers()


def on_mounted(options):
    os.makedirs("disk", exist_ok=True)
    return mounting(f"-t tmpfs -o {options} none disk")


@pytest.mark.parametrize(
    ("flags", "layer"),
    [
        *((flags, next(iter(LAYERS))) for flags in ["", "--compress"]),
        *(("--method mpiio", layer) for layer in LAYERS),
    ],
)
@pytest.mark.parametrize("ranks", [1, 2, 4])
class TestOnEveryPath:
    def test_full_disk(self, ranks, layer, flags):
        message = refusal(
            f"randn 4096 2048 -o disk/x.h5 {flags}",
            status=1,
            ranks=ranks,
            env=LAYERS[layer],
            prefix=on_mounted("size=12m"),
        )
        assert "No space left" in message

    def test_quota_on_one_rank_in_mid_write(self, ranks, layer, flags):
        faults = {"after": 3 << 20, "errno": errno.EDQUOT, "rank": ranks - 1}
        assert "quota" in refusal(
            f"{JOB} {flags}", status=1, ranks=ranks, env=LAYERS[layer], faults=faults
        )
        assert "x.h5" not in files()

    def test_size_limit(self, ranks, layer, flags):
        message = refusal(
            f"{JOB} {flags}",
            status=1,
            ranks=ranks,
            env=LAYERS[layer],
            prefix=["prlimit", f"--fsize={20 << 20}"],
        )
        assert "File too large" in message and "x.h5" not in files()

    def test_a_missing_or_read_only_folder(self, ranks, layer, flags):
        options = {"status": 1, "ranks": ranks, "env": LAYERS[layer]}
        assert "No such file" in refusal(f"randn 9 -o nowhere/x.h5 {flags}", **options)
        assert "Read-only" in refusal(
            f"randn 9 -o disk/x.h5 {flags}", prefix=on_mounted("ro"), **options
        )


@pytest.mark.skipif(IS_OPEN_MPI, reason="the race is in MPICH's launcher")
def test_the_status_of_a_failure_is_no_matter_of_which_rank_ends_first():
    for _ in range(200):
        assert "No such file" in refusal("randn 9 -o nowhere/x.h5", status=1, ranks=4)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_disk_that_fills_on_every_rank_harms_no_earlier_file(layer):
    run("ones 3 -o x.h5")
    assert "No space left" in refusal(
        f"{JOB} --force", status=1, ranks=4, env=LAYERS[layer], faults={"after": 3 << 20}
    )
    assert "1 regenerated" in run("verify x.h5").stdout


# Collective writes are all made by their aggregator, which is the first rank.
@pytest.mark.parametrize(("flags", "rank"), [("--compress", 2), ("--set io.collective=true", 0)])
def test_a_write_that_silently_loses_data_is_caught(flags, rank):
    deck({"name": "x", "factory": "randn", "size": [4096, 2048]})
    message = refusal(
        f"run deck.toml -o x.h5 {flags}",
        status=1,
        ranks=4,
        faults={"after": 5 << 20, "errno": 0, "rank": rank},
    )
    assert "does not hold what was written" in message
    if "collective" in flags and has_progress("x.h5"):
        # A slow job has by then recorded slabs that it read back whole, and rightly keeps them.
        assert "x.h5" not in files()
        run(f"run deck.toml -o x.h5 {flags} --resume", ranks=2)
        run("verify x.h5")
    else:
        assert files() == ["deck.toml"]


@pytest.mark.parametrize("layer", LAYERS)
def test_a_colon_in_the_path_is_no_fault(layer):
    os.mkdir("12:30")
    run("randn 640 640 -o 12:30/x.h5 --method mpiio", ranks=2, env=LAYERS[layer])
    assert "1 regenerated" in run("verify 12:30/x.h5").stdout


@pytest.mark.parametrize("flags", ["--compress", "--set io.collective=true", "--method mpiio", ""])
@pytest.mark.parametrize("layer", LAYERS)
def test_every_write_of_one_rank_failing_ends_a_job_of_many_tensors(layer, flags):
    deck({"name": "t{1..700}", "factory": "randn", "size": 64})
    faults = {"after": 0, "errno": errno.EIO, "rank": 1}
    job = f"run deck.toml -o x.h5 {flags}"
    # With this component, each rank makes its own part of a collective write.
    env = LAYERS[layer] | {"OMPI_MCA_fcoll": "individual"}
    assert "Input/output error" in refusal(job, status=1, ranks=2, env=env, faults=faults)
    assert "x.h5" not in files()


@pytest.mark.parametrize("flags", ["--compress", "--set io.collective=true", "--method mpiio", ""])
@pytest.mark.parametrize("layer", LAYERS)
def test_writes_with_gaps_need_no_locks(layer, flags):
    deck({"name": "x", "factory": "randn", "size": [300, 400]})
    blocks = "--grid 1x3 " + ("" if flags == "--compress" else "--set io.chunks=false")
    run(
        f"run deck.toml -o x.h5 {blocks} {flags}",
        ranks=3,
        env=LAYERS[layer],
        faults={"no_locks": 1},
    )
    assert "1 regenerated" in run("verify x.h5").stdout


def test_the_orders_of_a_nodes_ranks_must_fit_together():
    Path("meminfo").write_text("MemAvailable: 200000 kB\n")
    prefix = mounting("--bind meminfo /proc/meminfo")
    job = "randperm 1e7 --engine mt19937 -o x.h5"
    assert "3 on one node need 240000000 bytes" in refusal(job, ranks=3, prefix=prefix)
    assert files() == ["meminfo"]
    run(job, ranks=2, prefix=prefix)
    assert "3 on one node need" in refusal("verify x.h5", ranks=3, prefix=prefix)


@pytest.mark.parametrize("flags", ["--compress", "--set io.collective=true"])
def test_a_failure_to_read_the_file_back_costs_no_work(flags):
    job = f"run {deck({'name': 'x', 'factory': 'randn', 'size': [4096, 2048]})} -o x.h5 {flags}"
    run(job, ranks=2, faults={"reads": 1, "rank": 1})
    os.remove("x.h5")
    message = refusal(job, status=1, ranks=2, faults={"reads": 99, "rank": 1})
    assert "could not be read back" in message and "x.h5" not in files()
    assert report(f"{job} --resume", ranks=2)["generated_bytes"] == 0
    run("verify x.h5")


def test_hdf5s_own_locks_stop_no_compressed_job():
    for _ in range(8):
        run("randn 999 -o x.h5 --force --compress", ranks=4, env={"HDF5_USE_FILE_LOCKING": "TRUE"})


@pytest.mark.parametrize("rank", [0, 1])
@pytest.mark.parametrize("layer", LAYERS)
def test_an_aggregator_that_fails_leaves_no_rank_waiting_and_records_nothing_false(layer, rank):
    # ROMIO then has two aggregators and many rounds, and never returns.
    hints = "cb_buffer_size = 65536" + (", cb_nodes = 2" if layer == "ompio" else "")
    top = f"io = {{ chunks = false, collective = true, hints = {{ {hints} }} }}"
    deck({"name": "x", "factory": "randn", "size": [128, 64, 256]}, top=top)
    # Under Open MPI 5, only its own file can choose ROMIO's aggregators.
    Path("hints").write_text("cb_nodes 2\ncb_config_list *:2\n")
    env = LAYERS[layer] | {
        "ROMIO_HINTS": "hints",
        "KINDLING_COLLECTIVE_TIMEOUT": "3s",
        "OMPI_MCA_fcoll_vulcan_async_io": "2",
    }
    job = start("run deck.toml -o x.h5 --grid 1x1x4", 4, {"after": 1_200_000, "rank": rank}, env)
    job.communicate(timeout=60)
    assert job.returncode == 1 or (rank, layer) == (1, "ompio")  # which has other aggregators
    run("run deck.toml -o x.h5 --resume", ranks=2)
    run("verify x.h5")

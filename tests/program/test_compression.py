"""Compressed files, whose chunks and index Kindling places itself, as HDF5's own tools see them."""

import os
import random
import subprocess
import zlib

import h5py
import numpy as np
import pytest
from driver import (
    contents,
    deck,
    digests,
    has_progress,
    kill,
    refusal,
    report,
    run,
    start,
    wait_until,
)

DTYPES = ["uint8", "int16", "int32", "int64"]


def test_any_shape_chunks_and_ranks_give_the_plain_files_values():
    dice = random.Random(13)
    for ranks in [None, 2, 3, None, 4]:
        tensors = [
            {"name": f"t{i}", "factory": "randint", "high": 100, "dtype": dice.choice(DTYPES)}
            | {"size": [dice.randint(0, 40) for _ in range(dice.choice([0, 1, 3, 3, 3]))]}
            for i in range(12)
        ]
        wide = {"name": "z", "factory": "randn", "size": [5, 6, 7], "dtype": "complex128"}
        job = f"run {deck(*tensors, wide)} --force"
        chunks = "x".join(str(dice.randint(1, 9)) for _ in range(3))
        tuning = f"--set io.chunks={chunks} --set io.slab_size={dice.randint(16, 9000)}"
        grid = dice.choice(["", f"--grid 1x{ranks or 1}"])
        made = digests(f"{job} -o x.h5 --compress {tuning} {grid}", ranks=ranks)
        assert made == digests(f"{job} -o plain.h5")
        assert contents("x.h5") == contents("plain.h5")


# The counts at which the tree of chunks gains a node, and a level.
@pytest.mark.parametrize("chunks", [1, 64, 65, 4096, 4097])
def test_hdf5_can_search_list_and_change_the_index(chunks):
    deck({"name": "x", "factory": "arange", "end": 3 * chunks}, top="io.chunks = [3]")
    run("run deck.toml -o x.h5 --compress")
    want = np.arange(3 * chunks)
    with h5py.File("x.h5", "r+") as file:
        dataset = file["x"]
        assert (dataset.compression, dataset.shuffle) == ("gzip", True)
        assert dataset.id.get_num_chunks() == chunks
        skipped_filters, last = dataset.id.read_direct_chunk((3 * chunks - 3,))
        assert skipped_filters == 0
        assert zlib.decompress(last) == want[-3:].view("u1").reshape(3, 8).T.tobytes()
        want[::50] = -(2**62) // 3
        dataset[::50] = want[::50]
        file["more"] = np.ones(5000)
    subprocess.run(["h5repack", "-f", "NONE", "x.h5", "copy.h5"], check=True)
    assert contents("x.h5")["x"] == contents("copy.h5")["x"] == want.tobytes()
    with h5py.File("x.h5", "r+") as file:
        del file["x"]


def test_the_level_reaches_the_chunks():
    deck({"name": "x", "factory": "randint", "high": 5, "size": 10**5})
    sizes = {}
    for level in [1, 9]:
        run(f"run deck.toml -o x.h5 --force --set io.compression={level}")
        with h5py.File("x.h5") as file:
            assert file["x"].compression_opts == level
            sizes[level] = file["x"].id.get_storage_size()
    assert sizes[9] < sizes[1] < 10**5


@pytest.mark.parametrize("ranks", [None, 2])
def test_many_tensors_and_many_chunks(ranks):
    many = {"name": "t{1..700}", "factory": "randn", "size": 64}
    cut_up = {"name": "ones", "factory": "ones", "size": [400, 400]}
    deck(many, cut_up, top="io.chunks = [2, 2]")
    run("run deck.toml -o x.h5 --compress --write-constants --no-sync", ranks=ranks)
    assert "701 regenerated" in run("verify x.h5").stdout


JOB = "randint 6000 4000 --high 256 --dtype uint8 -o x.h5 --compress"


def test_a_killed_job_resumes_on_other_ranks_and_keeps_nothing_that_it_lost():
    job = start(JOB, ranks=2, faults={"delay": 200_000})
    wait_until(lambda: has_progress("x.h5", ranks=2))
    kill(job)
    with open("x.h5.partial", "ab") as file:
        file.write(bytes(3 << 20))
    facts = report(f"{JOB} --resume", ranks=3)
    assert 0 < facts["resumed_bytes"] == 24 * 10**6 - facts["generated_bytes"] < 24 * 10**6
    assert os.path.getsize("x.h5") < 24.2 * 10**6
    assert "1 regenerated" in run("verify x.h5").stdout


def test_a_checkpoint_that_one_rank_never_recorded_costs_only_the_space_of_its_slabs():
    run(f"{JOB} --time-limit 0s", ranks=2, status=75)
    with open("x.h5.journal", "r+b") as journal:
        journal.seek(4096)
        journal.write(bytes(16))
    slab = 261 * 4000
    assert report(f"{JOB} --resume", ranks=3)["resumed_bytes"] == slab
    assert os.path.getsize("x.h5") < 24.2 * 10**6 + slab
    assert "1 regenerated" in run("verify x.h5").stdout


def test_a_partial_file_that_has_lost_its_end_is_refused():
    run(f"{JOB} --time-limit 0s", status=75)
    os.truncate("x.h5.partial", os.path.getsize("x.h5.partial") - 1)
    assert "is truncated" in refusal(f"{JOB} --resume")


def test_a_chunk_damaged_while_the_job_stood_is_caught():
    run(f"{JOB} --time-limit 0s", status=75)
    with open("x.h5.partial", "r+b") as file:
        file.seek(-5000, os.SEEK_END)
        file.write(b"damage")
    assert "does not hold what was written" in refusal(f"{JOB} --resume", status=1)
    run(f"{JOB} --resume")

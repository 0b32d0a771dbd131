"""The order of writes and syncs, on which a file's safety rests when the power fails."""

import errno
import itertools
import re
from pathlib import Path

import pytest
from driver import deck, files, io_layers, logged_calls, refusal, run

LAYERS = io_layers()
JOURNAL_HEADER = 4096
# These show that ranks share the file, and how far a job may be writing. They claim nothing.
TOKEN = 4048
RESERVED_LENGTH = 4064
CHUNK_TABLE = 65536
JOB = "run deck.toml -o x.h5 --set io.slab_size=256KiB"


def calls_of(arguments, ranks, status=0, env=None, **faults):
    """The calls on the partial file, the journal and their folder, in the order of their making."""
    # Compressed slabs are written several at a time, so it takes more to reach two checkpoints.
    rows = 4096 if "--compress" in arguments else 1024 if "sync" in faults else 1536
    # Only MPI-IO writes each slab alone, and is then delayed as for a whole MiB.
    is_joined = not re.search("mpiio|collective|compress", arguments)
    deck({"name": "x", "factory": "randn", "size": [rows * (ranks if is_joined else 1), 2048]})
    faults |= {"log": "calls.log", "delay": 160_000 if is_joined else 30_000 * (ranks or 1)}
    run(arguments, ranks=ranks, status=status, faults=faults, env=env)
    kinds = {"x.h5.partial": "data", "x.h5.journal": "journal", Path.cwd().name: "folder"}
    return [call._replace(file=kinds[call.file]) for call in logged_calls() if call.file in kinds]


def assert_nothing_is_claimed_before_it_is_durable(calls):
    # A sync counts only for its own process, which on a cluster may be alone on its node.
    unsynced = set()
    for call in calls:
        if (call.name, call.file) == ("write", "journal"):
            if call.offset >= CHUNK_TABLE:
                unsynced.add((call.process, "places"))
            elif call.offset not in (TOKEN, RESERVED_LENGTH):
                assert (call.process, "data") not in unsynced, f"{call} records unsynced data"
                assert call.offset < JOURNAL_HEADER or (call.process, "places") not in unsynced
        elif (call.name, call.file) == ("sync", "journal"):
            unsynced.discard((call.process, "places"))
        if call.name == "write":
            unsynced.add((call.process, call.file))
        elif call.name == "sync":
            unsynced.discard((call.process, call.file))
        elif call.name == "rename":
            assert "data" not in {file for _, file in unsynced}, "named before it was durable"
            unsynced.clear()  # the journal has served
    assert "journal" not in {file for _, file in unsynced}


def checkpoints_in(calls):
    """How often the first rank has recorded slabs after a sync."""
    own = [call for call in calls if call.process == calls[0].process]
    return sum(
        a.name == "sync"
        and (b.name, b.file) == ("write", "journal")
        and JOURNAL_HEADER <= b.offset < CHUNK_TABLE
        for a, b in itertools.pairwise(own)
    )


@pytest.mark.parametrize("flags", ["", "--method mpiio", "--set io.collective=true", "--compress"])
@pytest.mark.parametrize(("ranks", "layer"), [(1, None), *((3, layer) for layer in LAYERS)])
def test_data_is_synced_before_it_is_recorded_and_before_the_rename(ranks, layer, flags):
    calls = calls_of(f"{JOB} {flags}", ranks, env=LAYERS.get(layer))
    assert_nothing_is_claimed_before_it_is_durable(calls)
    assert checkpoints_in(calls) >= 2
    assert [(call.name, call.file) for call in calls[-2:]] == [
        ("rename", "data"),
        ("sync", "folder"),
    ]


def test_an_orderly_stop_syncs_first_even_with_no_sync():
    calls = calls_of(f"{JOB} --no-sync --time-limit 0.9s", 2, status=75)
    assert_nothing_is_claimed_before_it_is_durable(calls)
    assert checkpoints_in(calls) == 1


def test_where_syncs_are_slow_a_short_job_makes_few():
    calls = calls_of(JOB, 2, sync=200_000)
    assert_nothing_is_claimed_before_it_is_durable(calls)
    assert checkpoints_in(calls) == 1
    first = [call.file for call in calls if (call.process, call.name) == (calls[0].process, "sync")]
    assert first == ["data", "data", "data", "folder"]


@pytest.mark.parametrize(("flags", "starts"), [("", True), ("--no-sync", False)])
def test_write_back_starts_while_a_synced_job_still_writes(flags, starts):
    run(f"randn 4096 2048 -o x.h5 --method posix {flags}", faults={"log": "calls.log"})
    calls = logged_calls()
    started = [(call.offset, call.bytes) for call in calls if call.name == "start"]
    written = [
        (call.offset, call.bytes)
        for call in calls
        if call.name == "write" and call.bytes >= 1 << 20
    ]
    assert len(written) > 1 and started == (written if starts else [])


@pytest.mark.parametrize("method", ["auto", "mpiio"])
@pytest.mark.parametrize("layer", LAYERS)
def test_a_sync_that_fails_on_one_rank_fails_the_job(layer, method):
    job = f"randn 512 512 -o x.h5 --method {method}"
    run(job, ranks=2, env=LAYERS[layer], faults={"log": "calls.log"})
    Path("x.h5").unlink()
    calls = [call for call in logged_calls() if call.file.startswith("x.h5.")]
    second = [call.name for call in calls if call.process != calls[0].process]
    faults = {"call": second.index("sync") + 1, "errno": errno.EIO, "rank": 1}
    assert "sync" in refusal(job, status=1, ranks=2, env=LAYERS[layer], faults=faults)
    assert "x.h5" not in files()


@pytest.mark.parametrize("layer", LAYERS)
def test_a_superblock_that_cannot_be_written_leaves_no_rank_waiting(layer):
    job = "randn 64 64 -o x.h5 --force --method mpiio"
    run(job, ranks=2, env=LAYERS[layer], faults={"log": "calls.log"})
    calls = [call for call in logged_calls() if call.file.startswith("x.h5.")]
    own = [call for call in calls if call.process == calls[0].process]
    writes = [
        n
        for n, call in enumerate(own, 1)
        if (call.name, call.offset, call.file) == ("write", 0, "x.h5.partial")
    ]
    assert len(writes) >= 2
    for call in writes:
        faults = {"call": call, "errno": errno.EDQUOT, "rank": 0}
        try:
            assert "cannot" in refusal(job, status=1, ranks=2, env=LAYERS[layer], faults=faults)
        except AssertionError as error:
            if "H5F__dest: Assertion" in str(error):
                pytest.xfail("an HDF5 with its assertions on aborts if it cannot close a file")
            raise

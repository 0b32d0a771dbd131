"""The order of writes and syncs, on which a file's safety rests when the power fails."""

import errno
from pathlib import Path
from typing import NamedTuple

import pytest
from driver import deck, files, io_layers, refusal, run

LAYERS = io_layers()
JOURNAL_HEADER = 4096
# It says how far a job may be writing, and claims nothing.
RESERVED_LENGTH = 4064
CHUNK_TABLE = 65536
JOB = "run deck.toml -o x.h5 --set io.slab_size=256KiB"


class Call(NamedTuple):
    process: str
    name: str
    offset: int
    file: str


def calls_of(arguments, ranks, status=0, env=None, **faults):
    """The calls on the partial file, the journal and their folder, in the order of their making."""
    # Compressed slabs are written several at a time, so it takes more to reach two checkpoints.
    rows = 4096 if "--compress" in arguments else 1024 if "sync" in faults else 1536
    deck({"name": "x", "factory": "randn", "size": [rows, 2048]})
    Path("calls.log").unlink(missing_ok=True)
    faults |= {"log": "calls.log", "delay": 30_000 * (ranks or 1)}
    run(arguments, ranks=ranks, status=status, faults=faults, env=env)
    kinds = {"x.h5.partial": "data", "x.h5.journal": "journal", Path.cwd().name: "folder"}
    lines = [line.split(" ", 3) for line in Path("calls.log").read_text().splitlines()]
    return [
        Call(process, name, int(offset), kinds[Path(path).name])
        for process, name, offset, path in lines
        if Path(path).name in kinds
    ]


def assert_nothing_is_claimed_before_it_is_durable(calls):
    # A sync counts only for its own process, which on a cluster may be alone on its node.
    unsynced = set()
    has_unsynced_chunk_places = False
    for call in calls:
        if (call.name, call.file) == ("write", "journal"):
            if call.offset >= CHUNK_TABLE:
                has_unsynced_chunk_places = True
            elif call.offset != RESERVED_LENGTH:
                assert (call.process, "data") not in unsynced, f"{call} records unsynced data"
                assert call.offset < JOURNAL_HEADER or not has_unsynced_chunk_places
        elif call == (calls[0].process, "sync", 0, "journal"):
            has_unsynced_chunk_places = False
        if call.name == "write":
            unsynced.add((call.process, call.file))
        elif call.name == "sync":
            unsynced.discard((call.process, call.file))
        elif call.name == "rename":
            assert "data" not in {file for _, file in unsynced}, "named before it was durable"
            unsynced.clear()  # the journal has served
    assert "journal" not in {file for _, file in unsynced}


def checkpoints_in(calls):
    journal = [call for call in calls if call.file == "journal"]
    own = [call for call in journal if call.process == journal[0].process]
    return sum(
        JOURNAL_HEADER <= a.offset < CHUNK_TABLE and b.name == "sync"
        for a, b in zip(own, own[1:], strict=False)
    )


@pytest.mark.parametrize("flags", ["", "--set io.collective=true", "--compress"])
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
    assert checkpoints_in(calls) == 0
    first = [call.file for call in calls if (call.process, call.name) == (calls[0].process, "sync")]
    assert first == ["data", "data", "data", "folder"]


@pytest.mark.parametrize(("flags", "starts"), [("", True), ("--no-sync", False)])
def test_write_back_starts_while_a_synced_job_still_writes(flags, starts):
    run(f"randn 4096 2048 -o x.h5 {flags}", faults={"log": "calls.log"})
    names = [line.split()[1] for line in Path("calls.log").read_text().splitlines()]
    assert (("start", "write") in zip(names, names[1:], strict=False)) == starts


@pytest.mark.parametrize("layer", LAYERS)
def test_a_sync_that_fails_on_one_rank_fails_the_job(layer):
    job = "randn 64 64 -o x.h5"
    run(job, ranks=2, env=LAYERS[layer], faults={"log": "calls.log"})
    Path("x.h5").unlink()
    calls = [line.split() for line in Path("calls.log").read_text().splitlines()]
    first_rank = next(call[0] for call in calls if call[1] == "rename")
    second = [call[1] for call in calls if call[0] != first_rank and "/x.h5." in call[3]]
    faults = {"call": second.index("sync") + 1, "errno": errno.EIO, "rank": 1}
    assert "sync" in refusal(job, status=1, ranks=2, env=LAYERS[layer], faults=faults)
    assert "x.h5" not in files()


@pytest.mark.parametrize("layer", LAYERS)
def test_a_superblock_that_cannot_be_written_leaves_no_rank_waiting(layer):
    job = "randn 64 64 -o x.h5 --force"
    run(job, ranks=2, env=LAYERS[layer], faults={"log": "calls.log"})
    calls = [line.split(" ", 3) for line in Path("calls.log").read_text().splitlines()]
    own = [
        call[1:]
        for call in calls
        if call[0] == calls[0][0] and call[1] != "start" and "/x.h5." in call[3]
    ]
    writes = [
        n
        for n, (name, offset, path) in enumerate(own, 1)
        if (name, offset) == ("write", "0") and path.endswith("partial")
    ]
    assert len(writes) >= 2
    for call in writes:
        faults = {"call": call, "errno": errno.EDQUOT, "rank": 0}
        assert "cannot" in refusal(job, status=1, ranks=2, env=LAYERS[layer], faults=faults)

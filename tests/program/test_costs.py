"""What a rank asks of the file system and of MPI must not grow with the number of ranks."""

from collections import Counter, defaultdict
from pathlib import Path

import pytest
from driver import deck, logged_calls, run


def costs(arguments, ranks):
    """The most that the first rank, and that any other, has done of each thing."""
    preloads = [
        "env",
        "LD_PRELOAD=libfile_faults.so libmpi_log.so",
        "MPI_LOG=mpi.log",
        "MPI_LOG_ALL=1",
    ]
    # Many ranks on few cores take long. A slow sync keeps timed checkpoints out of their counts.
    faults = {"log": "calls.log", "log_all": 1, "sync": 100_000 + 10_000 * ranks}
    run(arguments, ranks=ranks, faults=faults, wrapper=preloads, env={"OMP_NUM_THREADS": "1"})
    by_process = defaultdict(Counter)
    for call in logged_calls():
        if not call.file.startswith("x."):
            continue
        by_process[call.process][call.name] += 1
        if call.bytes < 65536 and call.name in ("read", "write"):
            by_process[call.process]["bytes of metadata"] += call.bytes
    for line in Path("mpi.log").read_text().splitlines():
        if line.startswith("collective"):
            by_process[line.split()[1]]["collective"] += 1
    Path("mpi.log").unlink()
    first, *others = sorted(by_process.values(), key=lambda each: -each["bytes of metadata"])
    most = Counter()
    for each in others:
        most |= each
    return {"first": first, "other": most}


def costs_of_job_and_verify(ranks, flags, name="x{0..1}", values_per_rank=1 << 19):
    deck(
        {"name": name, "factory": "randn", "size": [ranks, values_per_rank]},
        top="io.slab_size = '256KiB'",
    )
    Path("x.h5").unlink(missing_ok=True)
    job = costs(f"run deck.toml -o x.h5 {flags.format(ranks=ranks)}", ranks)
    return {"job": job, "verify": costs("verify x.h5", ranks)}


def assert_flat(few, many):
    for work, by_rank in many.items():
        for which, counts in by_rank.items():
            for what, count in counts.items():
                # Ranks that share two cores take longer, and so may exchange their status once for each slab.
                allowance = {"collective": 20, "bytes of metadata": 4096}.get(what, 2)
                assert count <= few[work][which][what] + allowance, (work, which, what)


def test_a_ranks_costs_are_the_same_on_2_16_and_128_ranks():
    few = costs_of_job_and_verify(2, "")
    assert few["job"]["other"]["write"] > 0 and few["job"]["other"]["collective"] > 0
    for ranks in [16, 128]:
        assert_flat(few, costs_of_job_and_verify(ranks, ""))


# A compressed job appends in timed rounds. One chunk for each rank makes one round at any speed.
@pytest.mark.parametrize("job", [("--grid {ranks}x1",), ("--compress", "x", 1 << 18)])
def test_they_are_flat_for_chunks_too(job):
    few, many = (costs_of_job_and_verify(ranks, *job) for ranks in [2, 16])
    assert few["job"]["other"]["write"] > 0
    assert_flat({"job": few["job"]}, {"job": {"other": many["job"]["other"]}})
    assert many["job"]["first"]["write"] <= few["job"]["first"]["write"] + 8

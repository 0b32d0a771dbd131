"""When MPI starts, under which launchers, and with whose settings."""

import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from driver import IS_OPEN_MPI, deck, files, mpi_version, preloading, refusal, report, run

LOGGED = preloading("mpi_log", ["MPI_LOG=mpi.log"])
IN_SCRIPT = {"SLURM_JOB_ID": "7", "SLURM_PROCID": "0", "SLURM_NTASKS": "3"}
IN_STEP = IN_SCRIPT | {"SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "3"}
open_mpi_only = pytest.mark.skipif(not IS_OPEN_MPI, reason="this is about Open MPI's components")


def asked_of_mpi(arguments, **options):
    """The calls of mpi_log.cpp, each as a list of words."""
    Path("mpi.log").write_text("")
    run(arguments, wrapper=LOGGED, **options)
    return [line.split() for line in Path("mpi.log").read_text().splitlines()]


def job_with(hints=""):
    tensor = {"name": "x", "factory": "randn", "size": 999}
    return f"run {deck(tensor, top=f'io.hints = {{ {hints} }}')} -o x.h5 --force"


@pytest.mark.parametrize(
    "env",
    [
        {},
        IN_SCRIPT,
        IN_STEP | {"SLURM_STEP_NUM_TASKS": "1"},
        IN_STEP | {"SLURM_STEP_ID": "4294967290"},
        IN_STEP | {"KINDLING_MPI": "off"},
        IN_SCRIPT | {"SLURM_STEP_ID": "-5", "SLURM_STEPID": "-5"},
        IN_STEP | {"SLURM_PTY_PORT": "4000", "SLURM_TASK_PID": "1"},
    ],
    ids=["shell", "batch script", "step of one task", "salloc", "task farm", "Slurm 26", "pty"],
)
def test_a_process_by_itself_starts_no_mpi(env):
    for arguments in [job_with(), "verify x.h5", "randn 9 --discard"]:
        assert asked_of_mpi(arguments, env=env) == []


def test_what_needs_no_ranks_works_in_a_step_without_an_mpi_plug_in():
    run(job_with())
    for arguments in ["--version", "--help", "info", "inspect x.h5", "randn 2"]:
        assert asked_of_mpi(arguments, env=IN_STEP) == []
    assert "did you mean" in refusal("radn", env=IN_STEP)


def test_a_launcher_or_the_user_starts_it():
    assert asked_of_mpi("randn 9 --discard", ranks=2) == [["init"]] * 2
    assert asked_of_mpi("randn 9 --discard", env={"KINDLING_MPI": "on"}) == [["init"]]
    assert asked_of_mpi("randn 9 --discard", ranks=2, env={"KINDLING_MPI": "off"}) == []
    assert "KINDLING_MPI: expected" in refusal("info", env={"KINDLING_MPI": "maybe"})


@pytest.mark.parametrize(
    ("env", "cure"),
    [
        ({"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "3"}, "srun --mpi=pmix"),
        pytest.param({"PMI_RANK": "1", "PMI_SIZE": "3"}, "use the mpirun", marks=open_mpi_only),
    ],
)
def test_tasks_that_mpi_does_not_join_are_refused(env, cure):
    for arguments in ["randn 9 --discard", "randn 9 -o x.h5"]:
        message = refusal(arguments, env=env)
        assert "3 tasks" in message and cure in message and "KINDLING_MPI=off" in message
    assert files() == []


@pytest.mark.parametrize("inherited", [{}, {"PMI_SIZE": "1"}])
@pytest.mark.parametrize(
    "rank", ["FLUX_TASK_RANK", "PALS_RANKID", "MV2_COMM_WORLD_RANK", "JSM_NAMESPACE_RANK"]
)
@open_mpi_only
def test_a_later_task_of_another_mpis_launcher_does_not_do_the_whole_job(rank, inherited):
    assert "at least 3 tasks" in refusal("randn 9 -o x.h5", env=inherited | {rank: "2"})
    assert files() == []


def test_an_inherited_count_of_one_does_not_part_the_ranks():
    assert report("randn 9 --discard", ranks=2, env={"PMI_SIZE": "1"})["ranks"] == 2


def test_runs_side_by_side_succeed_in_silence():
    def messages(number):
        os.mkdir(f"{number}")
        return run(f"randn 999 -o {number}/x.h5 --no-sync").stderr

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(messages, range(200))) == {""}


@pytest.mark.parametrize("ranks", [None, 2])
@pytest.mark.parametrize("no_locks", [0, 1])
def test_the_file_comes_into_being_with_its_hints(ranks, no_locks):
    preload = "LD_PRELOAD=libmpi_log.so:libfile_faults.so"
    Path("mpi.log").write_text("")
    run(
        job_with("striping_factor = 4"),
        ranks=ranks,
        wrapper=[*LOGGED, preload, f"FAULT_NO_LOCKS={no_locks}"],
    )
    first = next(line for line in Path("mpi.log").read_text().splitlines() if "open" in line)
    assert first.startswith("open new") and "striping_factor=4" in first


@pytest.mark.parametrize("ranks", [None, 2])
def test_hints_work_where_mpi_io_creates_a_file_before_it_opens_it(ranks):
    calls = asked_of_mpi(
        job_with("striping_factor = 4"), ranks=ranks, env={"MPI_CREATES_FIRST": "1"}
    )
    first = next(call for call in calls if call[0] == "open")
    assert ("stripe_width=4" in first) == IS_OPEN_MPI
    assert files() == ["deck.toml", "mpi.log", "x.h5"]
    run("verify x.h5")


def test_romios_hints_are_the_sites_or_the_decks_before_ours():
    Path("hints").write_text("# ours\nromio_ds_write enable\n")

    def romio_hints(*hints, env=None):
        given = asked_of_mpi(job_with(*hints) + " --set io.collective=true", ranks=2, env=env)[-1]
        return [hint for hint in given if hint.startswith("romio")]

    assert romio_hints() == ["romio_ds_write=disable"]
    assert romio_hints(env={"ROMIO_HINTS": "hints"}) == []
    assert romio_hints('romio_ds_write = "enable"') == ["romio_ds_write=enable"]


@open_mpi_only
def test_open_mpis_components_are_the_sites_before_ours():
    job = job_with() + " --method mpiio"
    aggregation = "dynamic_gen2" if "(Open MPI) 6." in mpi_version() else "vulcan"
    ours = {f"fcoll={aggregation}", "sharedfp=^lockedfile,individual"}
    assert ours < set(asked_of_mpi(job, ranks=2)[-1])
    site = ["pml=^ucx,cm", "fcoll=dynamic", "sharedfp=lockedfile"]
    Path(".openmpi").mkdir()
    Path(".openmpi/mca-params.conf").write_text("\n".join(site) + "\n")
    assert asked_of_mpi(job, ranks=2, env={"HOME": os.getcwd()})[-1][-3:] == site

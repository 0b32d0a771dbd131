"""Runs the program as a user does."""

import contextlib
import itertools
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

import h5py
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KINDLING_BUILD", ROOT / "build"))
MPIEXEC = os.environ.get("KINDLING_MPIEXEC", "mpiexec")
PROGRAM = BUILD / "kindling"


def mpi_version():
    return subprocess.run([MPIEXEC, "--version"], capture_output=True, text=True).stdout


IS_OPEN_MPI = bool(re.search("OpenRTE|Open MPI", mpi_version()))


def io_layers():
    """The settings that choose each implementation of MPI-IO that this MPI has."""
    if not IS_OPEN_MPI:
        return {"default": {}}
    info = Path(shutil.which(MPIEXEC)).with_name("ompi_info")
    names = re.findall(r"MCA io: (\w+)", subprocess.check_output([info], text=True))
    return {name: {"OMPI_MCA_io": name} for name in names}


def preloading(library, settings):
    # LD_PRELOAD cannot hold a path with a space.
    folders = f"{BUILD / 'tests'}:{os.environ.get('LD_LIBRARY_PATH', '')}"
    return ["env", f"LD_LIBRARY_PATH={folders}", f"LD_PRELOAD=lib{library}.so", *settings]


def command(arguments, ranks=None, faults=None, wrapper=()):
    """`arguments` is a list, or a string to split at spaces. `ranks` is a number, or a launcher's
    words. `faults` is for file_faults.cpp, and `wrapper` comes between launcher and program."""
    words = arguments.split() if isinstance(arguments, str) else list(map(str, arguments))
    launcher = [MPIEXEC, "-n", str(ranks)] if isinstance(ranks, int) else list(ranks or [])
    if faults is not None:
        settings = [f"FAULT_{key.upper()}={value}" for key, value in faults.items()]
        launcher += preloading("file_faults", settings)
    return [*launcher, *wrapper, str(PROGRAM), *words]


def start(arguments, ranks=None, faults=None, env=None):
    return subprocess.Popen(
        command(arguments, ranks, faults),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | (env or {}),
    )


def kill_all(processes):
    """Returns once they have let go of their files."""
    for process in processes:
        with contextlib.suppress(ProcessLookupError):
            os.kill(process, signal.SIGKILL)
    for process in processes:
        with contextlib.suppress(OSError):
            wait_until(lambda process=process: not os.listdir(f"/proc/{process}/fd"))


def kill(job):
    """Kills the launcher and every process below it at one moment."""

    def family(pid):
        members = [pid]
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGSTOP)
            for children in Path(f"/proc/{pid}/task").glob("*/children"):
                for child in children.read_text().split():
                    members += family(int(child))
        return members

    kill_all(family(job.pid))
    job.communicate()


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


def has_progress(output, ranks=1):
    """Whether the journal's first page of slabs has one run of them for each of so many ranks."""
    journal = Path(f"{output}.journal")
    page = journal.read_bytes()[4096:8192] if journal.exists() else b""
    slots = (any(page[at : at + 16]) for at in range(0, len(page), 16))
    return sum(is_used for is_used, _ in itertools.groupby(slots)) >= ranks


def mounting(arguments):
    """A prefix that runs a command with a mount of its own."""
    script = f'mount {arguments} && exec "$@"'
    prefix = ["unshare", "--mount", "--map-root-user", "sh", "-c", script, "sh"]
    if subprocess.run([*prefix, "true"], capture_output=True).returncode != 0:
        pytest.skip("cannot make a private mount here")
    return prefix


def run(arguments, ranks=None, status=0, faults=None, env=None, prefix=(), wrapper=()):
    result = subprocess.run(
        [*prefix, *command(arguments, ranks, faults, wrapper)],
        capture_output=True,
        text=True,
        timeout=60,
        env=os.environ | (env or {}),
        stdin=subprocess.DEVNULL,
    )
    assert result.returncode == status, result.stdout + result.stderr
    assert "HDF5-DIAG" not in result.stderr
    return result


def refusal(arguments, status=2, **options):
    """The one message with which the program fails, in which no subject stands twice."""
    result = run(arguments, status=status, **options)
    messages = [
        line
        for line in result.stderr.splitlines()
        if line.startswith("kindling: ") and "% of" not in line
    ]
    assert len(messages) == 1, result.stderr
    assert not re.search(r"\b(\w+): \1: ", messages[0].replace("-", "_").replace("__", ""))
    return messages[0]


def report(arguments, **options):
    words = arguments.split() if isinstance(arguments, str) else arguments
    run([*words, "--report", "report.json"], **options)
    return json.loads(Path("report.json").read_text())


class Call(NamedTuple):
    process: str
    name: str
    offset: int
    bytes: int
    file: str


def logged_calls():
    """What file_faults.cpp has written to calls.log, which is then removed."""
    lines = [line.split(" ", 4) for line in Path("calls.log").read_text().splitlines()]
    Path("calls.log").unlink()
    return [
        Call(process, name, int(offset), int(count), Path(path).name)
        for process, name, offset, count, path in lines
    ]


def digests(arguments, **options):
    return {tensor["name"]: tensor["digest"] for tensor in report(arguments, **options)["tensors"]}


def inspected(arguments, **options):
    tensors = json.loads(run(f"inspect {arguments} --json", **options).stdout)["tensors"]
    return {tensor["name"]: tensor for tensor in tensors}


def deck(*tensors, top="", path="deck.toml"):
    """Writes a deck of one table for each dictionary."""
    tables = [
        "[[tensor]]\n"
        + "".join(
            f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in tensor.items()
        )
        for tensor in tensors
    ]
    Path(path).write_text("\n".join([top, *tables]))
    return path


def contents(path):
    """The bytes of every dataset, as h5py reads them."""
    found = {}
    with h5py.File(path) as file:
        file.visititems(
            lambda name, item: found.update(
                {name: item[...].tobytes()} if isinstance(item, h5py.Dataset) else {}
            )
        )
    return found


def files():
    return sorted(path.name for path in Path().iterdir())


def generated(arguments):
    """The values of a factory's subcommand."""
    run(f"{arguments} -o generated.h5 --no-sync --force")
    with h5py.File("generated.h5") as file:
        return file["tensor"][...]

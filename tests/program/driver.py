"""Runs the program as a user does."""

import json
import os
import re
import subprocess
from pathlib import Path

import h5py

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KINDLING_BUILD", ROOT / "build"))
MPIEXEC = os.environ.get("KINDLING_MPIEXEC", "mpiexec")
PROGRAM = BUILD / "kindling"


def command(arguments, ranks=None, faults=None):
    """`arguments` is a list, or a string to split at spaces. `faults` is for file_faults.cpp."""
    words = arguments.split() if isinstance(arguments, str) else list(map(str, arguments))
    launcher = [MPIEXEC, "-n", str(ranks)] if ranks else []
    if faults is not None:
        settings = [f"FAULT_{key.upper()}={value}" for key, value in faults.items()]
        # LD_PRELOAD cannot hold a path with a space.
        folders = f"{BUILD / 'tests'}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        launcher += ["env", f"LD_LIBRARY_PATH={folders}", "LD_PRELOAD=libfile_faults.so", *settings]
    return [*launcher, str(PROGRAM), *words]


def run(arguments, ranks=None, status=0, faults=None, env=None, prefix=()):
    result = subprocess.run(
        [*prefix, *command(arguments, ranks, faults)],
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


def digests(arguments, **options):
    return {tensor["name"]: tensor["digest"] for tensor in report(arguments, **options)["tensors"]}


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

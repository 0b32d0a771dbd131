"""Starting programs, for the scripts of this folder."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
IN_CHECKOUT = (ROOT / "CMakeLists.txt").exists()
# Installed, ROOT is PREFIX/share/kindling.
PROGRAM = ROOT / "build/kindling" if IN_CHECKOUT else ROOT.parents[1] / "bin/kindling"
RESULTS = ROOT / "perf/results" if IN_CHECKOUT else Path("results")

# Open MPI refuses root, as in a container, unless it is told otherwise.
os.environ.setdefault("OMPI_ALLOW_RUN_AS_ROOT", "1")
os.environ.setdefault("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1")


def output_of(command: Sequence[object], environment: Mapping[str, object] | None = None) -> str:
    """Ends the script, with the program's own message, if the program fails."""
    words = [str(word) for word in command]
    added = {key: str(value) for key, value in (environment or {}).items()}
    try:
        result = subprocess.run(
            words, capture_output=True, text=True, env=os.environ | added, stdin=subprocess.DEVNULL
        )
    except OSError as error:
        sys.exit(f"cannot run {words[0]}: {error.strerror}")
    if result.returncode != 0:
        sys.exit(
            f"{shlex.join(words)} failed with status {result.returncode}:\n{result.stdout}{result.stderr}"
        )
    return result.stdout


def report_of(command: Sequence[object]) -> Any:
    """The JSON report of a kindling job."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.json")
        output_of([*command, "--quiet", "--report", path])
        return json.loads(path.read_text())


def markdown_table(rows: Sequence[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in rows]
    return "\n".join([lines[0], "|" + "---|" * len(rows[0]), *lines[1:]])

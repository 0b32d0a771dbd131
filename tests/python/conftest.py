import os
import subprocess
import sys
import textwrap

import pytest

import kindling as kd


@pytest.fixture(autouse=True)
def fresh_start(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kd.set_default_engine("xorshift64")
    kd.set_default_dtype(kd.float32)
    kd.manual_seed(0)


@pytest.fixture
def script(tmp_path):
    """Runs a program in a new interpreter, as a user's shell would, and returns what it printed."""

    def run(text, launcher=(), threads=2):
        (tmp_path / "script.py").write_text(textwrap.dedent(text))
        usual = {k: v for k, v in os.environ.items() if not k.startswith(("OMP_", "KOKKOS_"))}
        result = subprocess.run(
            [*launcher, sys.executable, "-B", "script.py"],
            env=usual | {"OMP_NUM_THREADS": str(threads)},
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run

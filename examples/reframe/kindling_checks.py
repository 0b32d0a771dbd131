"""Kindling as an acceptance test for ReFrame: a verdict, and the figure of merit of each kind.

reframe -C settings.py -c kindling_checks.py -r -S program=PREFIX/bin/kindling -S deck=node -S num_tasks=32
"""

import shlex
from pathlib import Path
from typing import Any

import reframe.utility.sanity as sn
from reframe.core.builtins import parameter, run_before, sanity_function, variable
from reframe.core.decorators import simple_test
from reframe.core.pipeline import RunOnlyRegressionTest

INPUTS = Path(__file__).resolve().parents[2] / "inputs"


@simple_test
class KindlingCheck(RunOnlyRegressionTest):
    work = parameter(["generate", "write"])
    program = variable(str, value="kindling")
    deck = variable(str, value="quickstart")
    repeats = variable(int, value=3)

    valid_systems = ["*"]
    valid_prog_environs = ["*"]
    sourcesdir = None
    keep_files = ["report.json"]

    @run_before("run")
    def set_command(self) -> None:
        """The file is written in ReFrame's stage folder, so that chooses the file system."""
        output = ["--discard"] if self.work == "generate" else ["-o", "out.h5"]
        self.executable = shlex.quote(self.program)
        self.executable_opts = [
            "run",
            shlex.quote(str(INPUTS / f"{self.deck}.toml")),
            *output,
            f"--repeat={self.repeats}",
            "--report=report.json",
        ]
        if self.work == "write":
            self.job.num_tasks = self.num_tasks
            self.job.num_tasks_per_node = self.num_tasks_per_node
            self.job.num_cpus_per_task = self.num_cpus_per_task
            launch = self.job.launcher.run_command(self.job)
            self.postrun_cmds = [
                f"{launch} {self.executable} verify out.h5 --digests",
                "rm -f out.h5",
            ]

    @sanity_function
    def has_the_expected_digests(self) -> Any:
        lines = [r"^verdict: passed", *([r"^out\.h5 verified"] if self.work == "write" else [])]
        return sn.all(sn.assert_found(line, self.stdout) for line in lines)

    @run_before("performance")
    def name_the_figures(self) -> None:
        for kind in ["generated"] if self.work == "generate" else ["written", "read"]:
            rate = sn.extractsingle(rf"^figure of merit: (\S+) GiB/s {kind}", self.stdout, 1, float)
            self.perf_variables[kind] = sn.make_performance_function(rate, "GiB/s")

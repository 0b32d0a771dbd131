"""Writes a Slurm job for each point of a scaling study."""

import hashlib
import shlex
from pathlib import Path

from scaling_points import Point, Study

MEASURE = """
# A report that is there stays, so submitting this again does only what is missing.
for report in "${reports[@]}"; do
  if [[ -e $report ]]; then
    echo "keeping $report"
    continue
  fi
  "${prepare[@]}" && "${command[@]}" --report "$report"
  status=$?
  rm -f "${scratch[@]}" "${scratch[0]%.h5}".*.h5*
  ((status != 75)) || rm -f "$report"
  ((status == 0)) || exit "$status"
done
"""


def directives(study: Study, point: Point) -> list[str]:
    options = study.options
    values = {
        "job-name": "kindling-generate" if point.work == "generate" else "kindling-write",
        # Jobs that wrote side by side would share the file system, and measure one another.
        "dependency": "singleton" if point.work != "generate" else None,
        "nodes": study.nodes(point),
        "ntasks": point.ranks,
        "ntasks-per-node": study.ranks_per_node and min(study.ranks_per_node, point.ranks),
        "gpus-per-node": options.gpus_per_node,
        "cpus-per-task": point.threads,
        "time": options.time,
        "account": options.account,
        "partition": options.partition,
    }
    words = [f"--{name}={shlex.quote(str(value))}" for name, value in values.items() if value]
    return [f"#SBATCH {word}" for word in [*words, "--exclusive", *options.sbatch]]


def binding(study: Study, point: Point) -> list[str]:
    lines = [f"export OMP_NUM_THREADS={point.threads} OMP_PROC_BIND=spread OMP_PLACES=cores"]
    if study.options.launcher == "srun":
        return lines
    defaults = {
        "OMPI_MCA_rmaps_base_mapping_policy": f"slot:PE={point.threads}",
        "PRTE_MCA_rmaps_default_mapping_policy": f"slot:PE={point.threads}",
        "HYDRA_BINDING": f"core:{point.threads}",
    }
    return [
        *lines,
        "# Cores of its own for each rank, under Open MPI 4, Open MPI 5 and MPICH.",
        *(f"export {name}=${{{name}:-{value}}}" for name, value in defaults.items()),
    ]


def signature(study: Study, point: Point) -> str:
    """A line that changes with what the job measures."""
    sign = hashlib.sha256(
        repr((study.commands(point, []), study.ranks_per_node, study.options.partition)).encode()
    )
    for path in filter(Path.is_file, [study.deck, study.options.program]):
        sign.update(path.read_bytes())
    return f"# The deck, program and settings: {sign.hexdigest()[:16]}"


def job_text(study: Study, point: Point) -> str:
    *before, measured = study.commands(point, [])
    arrays = {
        "prepare": before[0] if before else ["true"],
        "command": measured,
        "reports": list(map(str, study.report_paths(point))),
        "scratch": list(map(str, study.scratch_paths(point))),
    }
    lines = [
        "#!/bin/bash",
        *directives(study, point),
        signature(study, point),
        "set -uo pipefail",
        "",
        *binding(study, point),
        *(f"{name}=({shlex.join(words)})" for name, words in arrays.items()),
    ]
    return "\n".join([*lines, MEASURE])


def write_jobs(study: Study) -> None:
    def is_unchanged(point: Point) -> bool:
        job = study.path(point, ".sbatch")
        return job.exists() and signature(study, point) in job.read_text()

    texts = {point: job_text(study, point) for point in study.points}
    study.set_aside([point for point in study.points if not is_unchanged(point)])
    for point, text in texts.items():
        study.path(point, ".sbatch").write_text(text)
        print(shlex.join(["sbatch", str(study.path(point, ".sbatch"))]))

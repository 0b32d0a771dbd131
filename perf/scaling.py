#!/usr/bin/env python3
"""Strong and weak scaling studies: times and rates as CSV and, with matplotlib, as a plot.

By default it runs each point now. --write-jobs writes one Slurm job for each point instead, and the
same command with --collect reads their reports afterwards.
"""

import argparse
import itertools
import os
import sys
from pathlib import Path

from launch import PROGRAM, RESULTS, output_of
from scaling_jobs import write_jobs
from scaling_points import Study
from scaling_results import summarise


def run_now(study: Study) -> bool:
    """Says whether every point ran."""
    commands = {
        point: study.commands(point, ["--bind-to", "none"] * (point.threads > 1))
        for point in study.points
    }
    study.set_aside(study.points)
    if study.ranks_per_node:
        for name in ("OMPI_MCA_rmaps_base_mapping_policy", "PRTE_MCA_rmaps_default_mapping_policy"):
            os.environ.setdefault(name, f"ppr:{study.ranks_per_node}:node")
    failed = set()
    # Repeats are outermost, so that a slow minute does not fall on one point.
    for repeat, point in itertools.product(range(study.options.repeats), study.points):
        if point in failed:
            continue
        print(point, file=sys.stderr)
        try:
            *before, measured = commands[point]
            for command in before:
                output_of(command)
            output_of([*measured, "--report", study.report_paths(point)[repeat]])
        except SystemExit as failure:
            print(failure, file=sys.stderr)
            failed.add(point)
        study.remove_scratch(point)
    return not failed


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected 1 or more, got {text}")
    return int(text)


def file_count(text: str) -> str:
    return text if text in ("node", "rank") else str(positive(text))


def one_line(text: str) -> str:
    if not text.isprintable():
        raise argparse.ArgumentTypeError(f"expected one line of text, got {text!r}")
    return text


def argument_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["strong", "weak"])
    stage = parser.add_mutually_exclusive_group()
    stage.add_argument("--write-jobs", action="store_true")
    stage.add_argument("--collect", action="store_true")

    points = parser.add_argument_group("points")
    across = points.add_mutually_exclusive_group()
    across.add_argument("--ranks", type=positive, nargs="+", default=[1, 2])
    across.add_argument("--nodes", type=positive, nargs="+")
    points.add_argument(
        "--ranks-per-node", type=positive, help="default: --gpus-per-node, or 1 with --nodes"
    )
    points.add_argument("--threads", type=positive, nargs="+", default=[1])
    points.add_argument(
        "--max-workers",
        type=positive,
        default=sys.maxsize,
        help="leave out points of more ranks x threads",
    )
    points.add_argument("--repeats", type=positive, default=3)

    problem = parser.add_argument_group("problem")
    problem.add_argument(
        "--work", nargs="+", choices=["generate", "write", "read"], default=["generate", "write"]
    )
    problem.add_argument(
        "--method", nargs="+", choices=["auto", "direct", "posix", "mpiio"], default=[""]
    )
    problem.add_argument("--files", nargs="+", type=file_count, default=[""], metavar="N|node|rank")
    problem.add_argument("--deck", type=Path, help="default: inputs/KIND_scaling.toml")
    problem.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="as for kindling run"
    )

    site = parser.add_argument_group("site")
    site.add_argument("--program", type=Path, default=PROGRAM)
    site.add_argument(
        "--folder",
        type=Path,
        default=RESULTS,
        help="for results, and for the files that are written",
    )
    site.add_argument("--launcher", choices=["mpirun", "srun"], default="mpirun")
    site.add_argument("--launcher-args", default="", metavar="TEXT")
    site.add_argument(
        "--machine", type=one_line, metavar="NAME", help="for the plot; default: the first host's"
    )
    site.add_argument("--gpus-per-node", type=positive)
    for name in ("time", "account", "partition"):
        site.add_argument(f"--{name}", type=one_line, help="as for sbatch")
    site.add_argument(
        "--sbatch",
        type=one_line,
        action="append",
        default=[],
        metavar="OPTION",
        help="any other, as in --sbatch=--qos=debug",
    )
    return parser


def main() -> None:
    parser = argument_parser()
    options = parser.parse_args()
    study = Study(options)
    if not study.points:
        parser.error("--max-workers leaves no point")
    if study.kind == "weak" and not options.collect:
        study.require_growth()
    study.folder.mkdir(parents=True, exist_ok=True)
    if options.write_jobs:
        write_jobs(study)
        return
    all_ran = options.collect or run_now(study)
    summarise(study)
    if not all_ran:
        sys.exit("some points failed")


if __name__ == "__main__":
    try:
        main()
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")

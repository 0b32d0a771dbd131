#!/usr/bin/env python3
"""Strong and weak scaling studies: speed-up and efficiency as CSV and SVG.

By default it runs each point now. --write-jobs writes one Slurm job for each point instead, and the
same command with --collect reads their reports afterwards.
"""

import argparse
import csv
import itertools
import json
import math
import shlex
import statistics
import sys
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from launch import PROGRAM, RESULTS, ROOT, markdown_table, output_of
from scaling_plot import plot


class Point(NamedTuple):
    work: str
    ranks: int
    threads: int

    @property
    def workers(self) -> int:
        return self.ranks * self.threads


def grown_sizes(deck: Path, factor: int) -> list[str]:
    """Settings that multiply the first size of each of the deck's tensors."""
    try:
        sizes = {
            t["name"]: t["size"]
            for t in tomllib.loads(deck.read_text("utf-8-sig"))["tensor"]
            if "size" in t
        }
        return [
            f"tensor.{json.dumps(name, ensure_ascii=False)}.size={[factor * math.trunc(first), *rest]}"
            for name, (first, *rest) in sizes.items()
        ]
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(
            f"a weak study needs a UTF-8 deck whose sizes are lists of numbers; {deck}: {error}"
        )


class Study:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.kind: str = options.kind
        self.folder: Path = options.folder.resolve()
        self.deck: Path = (options.deck or ROOT / f"inputs/{self.kind}_scaling.toml").resolve()
        every = itertools.product(set(options.work), set(options.ranks), set(options.threads))
        points = [
            point
            for point in itertools.starmap(Point, every)
            if point.workers <= options.max_workers
        ]
        self.points = sorted(points, key=lambda point: (point.work, point.workers, point.ranks))

    def path(self, point: Point, ending: str) -> Path:
        return self.folder / f"{self.kind}-{point.work}-{point.ranks}x{point.threads}{ending}"

    def command(self, point: Point, repeat: int) -> list[str]:
        launcher = self.options.launcher
        placement: dict[str, list[object]] = {
            "srun": ["--cpus-per-task", point.threads],
            "mpirun": ["--bind-to", "none"] if point.threads > 1 else [],
        }
        settings = (
            grown_sizes(self.deck, point.workers) if self.kind == "weak" else []
        ) + self.options.set
        output = (
            ["--discard"]
            if point.work == "generate"
            else ["-o", self.path(point, ".h5"), "--force"]
        )
        words = [
            launcher,
            "-n",
            point.ranks,
            *placement[launcher],
            *shlex.split(self.options.launcher_args),
            self.options.program.resolve(),
            "run",
            self.deck,
            *output,
            "--quiet",
            f"--kokkos-num-threads={point.threads}",
            "--report",
            self.path(point, f"-{repeat}.json"),
            *(f"--set={setting}" for setting in settings),
        ]
        return [str(word) for word in words]

    def forget_reports(self) -> None:
        for point, repeat in itertools.product(self.points, range(self.options.repeats)):
            self.path(point, f"-{repeat}.json").unlink(missing_ok=True)

    def run(self) -> None:
        # Repeats are outermost, so that a slow minute does not fall on one point.
        for repeat, point in itertools.product(range(self.options.repeats), self.points):
            print(f"{point.work}: {point.ranks} ranks x {point.threads} threads", file=sys.stderr)
            output_of(self.command(point, repeat))
            self.path(point, ".h5").unlink(missing_ok=True)

    def write_jobs(self) -> None:
        for point in self.points:
            lines = [
                "#!/bin/bash",
                f"#SBATCH --ntasks={point.ranks}",
                f"#SBATCH --cpus-per-task={point.threads}",
                "#SBATCH --exclusive",
                "set -euo pipefail",
            ]
            for repeat in range(self.options.repeats):
                lines += [
                    shlex.join(self.command(point, repeat)),
                    shlex.join(["rm", "-f", str(self.path(point, ".h5"))]),
                ]
            self.path(point, ".sbatch").write_text("\n".join(lines) + "\n")
            print(shlex.join(["sbatch", str(self.path(point, ".sbatch"))]))

    def reports(self, point: Point) -> list[Any]:
        paths = [self.path(point, f"-{repeat}.json") for repeat in range(self.options.repeats)]
        for path in paths:
            if not path.exists() or json.loads(path.read_text())["outcome"] != "complete":
                sys.exit(f"no report of a complete run at {path}")
        reports = [json.loads(path.read_text()) for path in paths]
        if any(
            (report["ranks"], report["threads"]) != (point.ranks, point.threads)
            for report in reports
        ):
            sys.exit(
                f"{paths[0]} did not run on {point.ranks} ranks of {point.threads} threads; does the launcher match the build's MPI?"
            )
        return reports

    def rows(self) -> list[dict[str, Any]]:
        reports = {point: self.reports(point) for point in self.points}
        digests = {
            tuple(t["digest"] for t in r["tensors"]): point
            for point, each in reports.items()
            for r in each
        }
        if self.kind == "strong" and len(digests) > 1:
            sys.exit(f"the digests differ between points: {', '.join(map(str, digests.values()))}")
        seconds = {
            point: [report["job_seconds"] for report in each] for point, each in reports.items()
        }
        rows = []
        for point, times in seconds.items():
            base = next(other for other in self.points if other.work == point.work)
            ideal = point.workers / base.workers
            speedup = (
                statistics.median(seconds[base])
                / statistics.median(times)
                * (ideal if self.kind == "weak" else 1)
            )
            measured = {
                "seconds": statistics.median(times),
                "seconds_min": min(times),
                "seconds_max": max(times),
                "speedup": speedup,
                "efficiency": speedup / ideal,
            }
            rows.append(
                point._asdict()
                | {"bytes": reports[point][0]["generated_bytes"]}
                | {k: float(f"{v:.4g}") for k, v in measured.items()}
            )
        return rows

    def summarise(self) -> None:
        rows = self.rows()
        with open(self.folder / f"{self.kind}.csv", "w", newline="") as file:
            writer = csv.DictWriter(file, list(rows[0]))
            writer.writeheader()
            writer.writerows(rows)
        (self.folder / f"{self.kind}.svg").write_text(
            plot(f"{self.kind.capitalize()} scaling", rows)
        )
        print(markdown_table([list(rows[0]), *(list(row.values()) for row in rows)]))
        print(f"\nWritten: {self.folder / self.kind}.csv and .svg")


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected 1 or more, got {text}")
    return int(text)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["strong", "weak"])
    parser.add_argument("--ranks", type=positive, nargs="+", default=[1, 2])
    parser.add_argument("--threads", type=positive, nargs="+", default=[1])
    parser.add_argument(
        "--max-workers",
        type=positive,
        default=sys.maxsize,
        help="leave out points of more ranks x threads",
    )
    parser.add_argument(
        "--work", nargs="+", choices=["generate", "write"], default=["generate", "write"]
    )
    parser.add_argument("--repeats", type=positive, default=3)
    parser.add_argument("--deck", type=Path, help="default: inputs/KIND_scaling.toml")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="as for kindling run"
    )
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument(
        "--folder",
        type=Path,
        default=RESULTS,
        help="for results, and for the files that are written",
    )
    parser.add_argument("--launcher", choices=["mpirun", "srun"], default="mpirun")
    parser.add_argument("--launcher-args", default="", metavar="TEXT")
    stage = parser.add_mutually_exclusive_group()
    stage.add_argument("--write-jobs", action="store_true")
    stage.add_argument("--collect", action="store_true")
    options = parser.parse_args()
    study = Study(options)
    if not study.points:
        parser.error("--max-workers leaves no point")
    if options.kind == "weak" and any(
        setting.split("=")[0].strip().endswith(".size") for setting in options.set
    ):
        parser.error(
            "a weak study grows the sizes in the deck itself; change them there, not with --set"
        )
    study.folder.mkdir(parents=True, exist_ok=True)
    if not options.collect:
        study.forget_reports()
    if options.write_jobs:
        study.write_jobs()
        return
    if not options.collect:
        study.run()
    study.summarise()


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Shows that one rank's time and memory do not grow with the number of ranks, and that only time
grows with the size of the output. These are measurements of one process, not of a cluster."""

import argparse
import statistics
import tempfile
from pathlib import Path

from launch import PROGRAM, RESULTS, markdown_table, report_of

GIBIBYTE_OF_FLOATS = 2**28
MEASURED = ["Seconds", "Of them generating", "Peak MiB"]
ONE_THREAD = "--kokkos-num-threads=1"


def measure(command: list[object], repeats: int, output: Path | None = None) -> list[str]:
    reports = []
    for _ in range(repeats):
        reports.append(report_of([PROGRAM, *command, ONE_THREAD]))
        if output:
            output.unlink()
    seconds = statistics.median(report["job_seconds"] for report in reports)
    generating = statistics.median(
        report["phases"]["generate"]["seconds"]["max"] for report in reports
    )
    peak_bytes = max(report["peak_resident_bytes"] for report in reports)
    return [f"{seconds:.3f}", f"{generating:.3f}", f"{peak_bytes / 2**20:.1f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N")
    parser.add_argument("--folder", type=Path, default=RESULTS, help="needs 10 GiB free")
    options = parser.parse_args()

    rows: list[list[object]] = [["Engine", "1 GiB as the last rank of", *MEASURED]]
    for engine in ["xorshift64", "mt19937"]:
        for ranks in [1, 100, 10**4, 10**6]:
            share = [
                "randn",
                ranks,
                GIBIBYTE_OF_FLOATS,
                "--engine",
                engine,
                "--as-rank",
                f"{ranks - 1}/{ranks}",
            ]
            rows.append([engine, ranks, *measure(share, options.repeats)])
    print(markdown_table(rows), end="\n\n")

    rows = [["GiB written", *MEASURED]]
    options.folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        path = Path(scratch, "size.h5")
        for size in [1, 3, 10]:
            rows.append(
                [
                    size,
                    *measure(
                        ["randn", size, GIBIBYTE_OF_FLOATS, "-o", path, "--no-sync"],
                        options.repeats,
                        path,
                    ),
                ]
            )
    print(markdown_table(rows))


if __name__ == "__main__":
    main()

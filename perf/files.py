#!/usr/bin/env python3
"""Times jobs and verify in alternation with the disk's own limit, and prints each target as a ratio.

A ratio is taken within each round; the table gives its median, and its least and greatest.
"""

import argparse
import re
import resource
import statistics
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from launch import PROGRAM, RESULTS, ROOT, markdown_table, output_of, report_of

BYTES = 2**31
FIELD = ["gaussian_field", "256x500x500", "--len-scale", "16"]
# Each MiB takes 40 ms, and one in 32 takes a second more.
LATENCY = {"FAULT_DELAY": 40_000, "FAULT_STALL": 1_000_000, "FAULT_STALL_EVERY": 32}
# The ratios, by what they compare and their target.
Ratios = dict[tuple[str, str], float]


def launcher(ranks: int) -> list[object]:
    return ["env", "OMP_NUM_THREADS=1", *(["mpirun", "-n", ranks] if ranks > 1 else [])]


def job(ranks: int, *arguments: object, program: Path = PROGRAM) -> Any:
    """The job's report, with the processor time of all its processes."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    report = report_of([*launcher(ranks), program, *arguments])
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return report | {"cpu": after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime}


def raw_seconds(ranks: int, action: str, path: Path) -> float:
    """The faster of direct and buffered I/O."""
    times = []
    for method in ["direct", "posix"]:
        command = [*launcher(ranks), ROOT / "build/perf/raw_io", action, method, path, BYTES]
        times.append(float(output_of(command)))
        if action == "write":
            path.unlink()
    return min(times)


def ior_seconds(ior: Path, ranks: int, path: Path) -> float:
    options = ["-a", "HDF5", "-w", "-e", "-t", "4m", "-b", BYTES // ranks, "-o", path]
    text = output_of([*launcher(ranks), ior, *options])
    return BYTES / 2**20 / float(re.findall(r"^write +([\d.]+)", text, re.MULTILINE)[0])


def normals(ranks: int, folder: Path, ior: Path | None) -> Ratios:
    path, randn = folder / "x.h5", ["randn", BYTES // 4]
    ior_time = ior and ior_seconds(ior, ranks, folder / "ior")
    raw_write = raw_seconds(ranks, "write", folder / "raw")
    written = job(ranks, *randn, "-o", path)
    raw_read = raw_seconds(ranks, "read", path)
    verified, digested = job(ranks, "verify", path), job(ranks, "verify", path, "--digests")
    path.unlink()
    ratios = {
        ("A synced job's rate over the best raw write's", "0.9 or more"): raw_write
        / written["job_seconds"],
        ("The raw write's GiB/s", ""): BYTES / 2**30 / raw_write,
        ("The job's CPU time over --discard's", "1.5 or less"): written["cpu"]
        / job(ranks, *randn, "--discard")["cpu"],
        ("A rank's peak MiB", "128 or less"): max(
            each["peak_resident_bytes"] for each in (written, verified)
        )
        / 2**20,
        ("verify's rate over the best raw read's", "0.8 or more"): raw_read
        / verified["job_seconds"],
        ("The same with --digests", ""): raw_read / digested["job_seconds"],
        ("The raw read's GiB/s", ""): BYTES / 2**30 / raw_read,
    }
    if ior_time:
        ratios["The job's rate over that of IOR's HDF5", "1 or more"] = (
            ior_time / written["job_seconds"]
        )
    return {(f"{what}, on {ranks}", target): ratio for (what, target), ratio in ratios.items()}


def field(folder: Path) -> Ratios:
    made = job(1, *FIELD, "-o", folder / "field.h5")
    verified = job(1, "verify", folder / "field.h5")
    (folder / "field.h5").unlink()
    return {
        ("verify's CPU time over the job's, for a field", "1.3 or less"): verified["cpu"]
        / made["cpu"]
    }


def compression(folder: Path, earlier: Path) -> Ratios:
    found = []
    for program in (PROGRAM, earlier):
        report = job(2, "randn", "8192x8192", "--compress", "-o", folder / "z.h5", program=program)
        found.append((report["job_seconds"], (folder / "z.h5").stat().st_size))
        (folder / "z.h5").unlink()
    (seconds, size), (earlier_seconds, earlier_size) = found
    return {
        ("--compress's rate over the earlier program's", "2.5 or more"): earlier_seconds / seconds,
        ("The size of its file, likewise", "1.02 or less"): size / earlier_size,
    }


def stalls(ranks: int, folder: Path) -> Ratios:
    log = folder / "calls.log"
    settings = LATENCY | {
        "FAULT_LOG": log,
        "FAULT_LOG_ALL": 1,
        "LD_PRELOAD": "libfile_faults.so",
        "LD_LIBRARY_PATH": ROOT / "build/tests",
    }
    slowly = ["env", *(f"{name}={value}" for name, value in settings.items())]
    report = report_of(
        [
            *launcher(ranks),
            "--oversubscribe",
            *slowly,
            PROGRAM,
            "randn",
            ranks,
            2**24,
            "-o",
            folder / "s.h5",
        ]
    )
    waited: Counter[str] = Counter()
    for process, call, _, microseconds, _ in (
        line.split(" ", 4) for line in log.read_text().splitlines()
    ):
        waited[process] += int(microseconds) * (call == "delay")
    log.unlink()
    (folder / "s.h5").unlink()
    what = f"With stalls, the job's time over the slowest rank's writing, on {ranks}"
    return {(what, "1.15 or less"): report["job_seconds"] / (max(waited.values()) / 1e6)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    parser.add_argument(
        "--folder", type=Path, default=RESULTS, help="for test files of up to 4 GiB"
    )
    parser.add_argument("--ior", type=Path, help="an IOR with its HDF5 back end")
    parser.add_argument("--earlier", type=Path, help="release 1.1.0's program, for compression")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    output_of([ROOT / "scripts/build", "-DKINDLING_BUILD_BENCHMARKS=ON"])
    measured = defaultdict(list)
    with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
        folder = Path(scratch)
        for number in range(options.rounds):
            print(f"round {number + 1} of {options.rounds}", file=sys.stderr)
            ratios = (
                normals(1, folder, options.ior) | normals(2, folder, options.ior) | field(folder)
            )
            ratios |= compression(folder, options.earlier) if options.earlier else {}
            for key, ratio in (ratios | stalls(8, folder) | stalls(64, folder)).items():
                measured[key].append(ratio)
    rows = [
        [what, f"{statistics.median(each):.3g}", f"{min(each):.3g} to {max(each):.3g}", target]
        for (what, target), each in measured.items()
    ]
    print(markdown_table([["Work", "Median", "Range", "Target"], *rows]))


if __name__ == "__main__":
    main()

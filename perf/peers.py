#!/usr/bin/env python3
"""Runs Kindling and its peers in alternation, and prints each speed target as a ratio.

A ratio is taken within each round; the table gives its median, and its least and greatest.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple

from launch import PROGRAM, RESULTS, ROOT, markdown_table, output_of, report_of

PEERS = ROOT / ".deps/peers"
PYTHON_PEERS = [PEERS / "bin/python", ROOT / "perf/peer_sources/python_peers.py"]
FILE_ELEMENTS = 2**29
Rates = dict[str, float]


class Target(NamedTuple):
    work: str
    against: str
    ratio_by_threads: dict[int, float]


def both(ratio: float) -> dict[int, float]:
    return {1: ratio, 2: ratio}


TARGETS = [
    Target("randn_float32", "mkl randn_float32", both(2)),
    Target("randn_float32", "torch randn_float32", {1: 5, 2: 9}),
    Target("randn_float32", "pool_normal", both(40)),
    Target("randn_float32", "memset", {1: 0.5}),
    Target("randn_float64", "mkl randn_float64", both(1.5)),
    Target("randn_float64", "torch randn_float64", both(8)),
    Target("randn_float16", "randn_float32", both(0.8)),
    Target("randn_bfloat16", "randn_float32", both(0.8)),
    Target("randn_mt19937", "torch randn_float32", {1: 2, 2: 3.5}),
    Target("rand", "memset", {1: 0.6}),
    Target("randint", "memset", {1: 0.25}),
    Target("randperm", "torch randperm", both(5)),
    Target("zeros_fresh", "torch zeros_fresh", both(5)),
    Target("zeros_like_fresh", "torch zeros_fresh", both(5)),
    Target("zeros_fresh", "numpy zeros_fresh", {1: 1}),
    Target("zeros_out", "memset", both(0.95)),
    Target("zeros_small", "libtorch zeros_small", {1: 1}),
    Target("randn_small", "libtorch randn_small", {1: 1}),
    Target("randn_channels_last", "randn_float32", both(0.5)),
    Target("randn_layout_left", "randn_float32", both(0.5)),
    Target("randn_layout_left_3d", "randn_float32", both(0.5)),
    Target("block_right", "block_pool", both(10)),
    Target("block_left", "block_pool", both(10)),
    Target("digest", "generate", both(4)),
    Target("file", "pwrite", {2: 0.8}),
    Target("file_process", "pwrite", {2: 0.6}),
    Target("file_process", "torch file", {2: 4}),
]


def kindling_rates(threads: int) -> Rates:
    bench = [
        ROOT / "build/perf/kindling_bench",
        "--benchmark_format=json",
        "--benchmark_min_time=0.2",
    ]
    found = json.loads(output_of(bench, {"OMP_NUM_THREADS": threads, "OMP_PROC_BIND": "spread"}))
    rates = {case["name"].split("/")[0]: case["items_per_second"] for case in found["benchmarks"]}
    phases = report_of(
        [PROGRAM, "randn", FILE_ELEMENTS, "--discard", f"--kokkos-num-threads={threads}"]
    )["phases"]
    return rates | {
        name: phases[name]["bytes_per_second"]["mean"] / 4 for name in ["generate", "digest"]
    }


def peer_rates(threads: int) -> Rates:
    rates: Rates = json.loads(output_of([*PYTHON_PEERS, "torch", threads]))
    # LD_PRELOAD cannot hold a path with a space.
    for preload in ["", "mkl_any_vendor.so"]:
        environment = {"LD_LIBRARY_PATH": PEERS, "LD_PRELOAD": preload, "MKL_NUM_THREADS": 1}
        mkl = json.loads(output_of([*PYTHON_PEERS, "mkl", threads], environment))
        rates |= {name: max(rate, rates.get(name, 0)) for name, rate in mkl.items()}
    if threads == 1:
        rates |= json.loads(output_of([PEERS / "libtorch_small"]))
    return rates


def file_rates(folder: Path, ranks: int) -> Rates:
    """The best of three writes: a virtual machine is slow to hand out pages that it has not used."""
    seconds: dict[str, list[float]] = {"pwrite": [], "file": [], "file_process": []}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path, launcher = Path(scratch, "bench.h5"), ["mpirun", "-n", ranks]
        raw_write = [*launcher, ROOT / "build/perf/raw_write", path, 4 * FILE_ELEMENTS]
        job = [*launcher, PROGRAM, "randn", FILE_ELEMENTS, "-o", path, "--no-sync"]
        for _ in range(3):
            seconds["pwrite"].append(float(output_of(raw_write)))
            path.unlink()
            start = time.perf_counter()
            seconds["file"].append(report_of(job)["job_seconds"])
            seconds["file_process"].append(time.perf_counter() - start)
            path.unlink()
        torch_rate: Rates = json.loads(output_of([*PYTHON_PEERS, "h5py", path, FILE_ELEMENTS]))
    return {name: FILE_ELEMENTS / min(each) for name, each in seconds.items()} | torch_rate


def spread(values: list[float]) -> dict[str, float]:
    return {"median": statistics.median(values), "min": min(values), "max": max(values)}


def judge(rounds: dict[int, list[Rates]]) -> list[dict[str, Any]]:
    return [
        {
            "work": work,
            "against": against,
            "threads": threads,
            "target": target,
            "elements_per_second": spread([rates[work] for rates in rounds[threads]]),
            "ratio": spread([rates[work] / rates[against] for rates in rounds[threads]]),
        }
        for work, against, ratio_by_threads in TARGETS
        for threads, target in ratio_by_threads.items()
        if {work, against} <= rounds[threads][0].keys()
    ]


def table(results: list[dict[str, Any]]) -> str:
    rows = [["Work", "Threads", "10^9/s", "Against", "Ratio", "Range", "Target", ""]]
    for result in results:
        ratio = result["ratio"]
        rows.append(
            [
                result["work"],
                result["threads"],
                f"{result['elements_per_second']['median'] / 1e9:.3g}",
                result["against"],
                f"{ratio['median']:.3g}",
                f"{ratio['min']:.3g} to {ratio['max']:.3g}",
                result["target"],
                "met" if ratio["median"] >= result["target"] else "**missed**",
            ]
        )
    return markdown_table(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    parser.add_argument(
        "--folder", type=Path, default=RESULTS, help="for 2 GiB test files and peers.json"
    )
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    subprocess.run([ROOT / "scripts/build", "-DKINDLING_BUILD_BENCHMARKS=ON"], check=True)
    subprocess.run([ROOT / "perf/install-peers"], check=True)

    rounds: dict[int, list[Rates]] = {1: [], 2: []}
    for number in range(options.rounds):
        print(f"round {number + 1} of {options.rounds}", file=sys.stderr)
        for threads, measured in rounds.items():
            measured.append(kindling_rates(threads) | peer_rates(threads))
        rounds[2][-1] |= file_rates(options.folder, 2)
    results = judge(rounds)
    facts = {"build": output_of([PROGRAM, "info"]), "results": results, "rounds": rounds}
    (options.folder / "peers.json").write_text(json.dumps(facts, indent=1))
    print(table(results))
    print(f"\nAs JSON: {options.folder / 'peers.json'}")


if __name__ == "__main__":
    main()

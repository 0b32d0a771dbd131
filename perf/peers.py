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
import timeit
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from launch import PROGRAM, RESULTS, ROOT, markdown_table, output_of, report_of
from targets import targets

PEERS = ROOT / ".deps/peers"
PYTHON_PEERS = [PEERS / "bin/python", ROOT / "perf/peer_sources/python_peers.py"]
FIELD_PEERS = [ROOT / ".deps/field-peers/bin/python", ROOT / "perf/peer_sources/field_peers.py"]
FILE_ELEMENTS = 2**29
Rates = dict[str, float]


def bound(threads: int) -> dict[str, object]:
    return {"OMP_NUM_THREADS": threads, "OMP_PROC_BIND": "spread"}


def bench_rates(threads: int, cases: str = ".") -> Rates:
    bench = [
        ROOT / "build/perf/kindling_bench",
        "--benchmark_format=json",
        "--benchmark_min_time=0.2",
        f"--benchmark_filter={cases}",
    ]
    found = json.loads(output_of(bench, bound(threads)))
    return {case["name"].split("/")[0]: case["items_per_second"] for case in found["benchmarks"]}


def fortran_rates(threads: int) -> Rates:
    """In close alternation with C++, since a machine drifts by more than the two differ."""
    fortran, cpp = [], []
    for _ in range(5):
        fortran.append(float(output_of([ROOT / "build/perf/fortran_fill"], bound(threads))))
        cpp.append(bench_rates(threads, "^interior")["interior"])
    return {"fortran": statistics.median(fortran), "interior": statistics.median(cpp)}


def kindling_rates(threads: int) -> Rates:
    rates = bench_rates(threads) | fortran_rates(threads)
    phases = report_of(
        [PROGRAM, "randn", FILE_ELEMENTS, "--discard", f"--kokkos-num-threads={threads}"]
    )["phases"]
    return rates | {
        name: phases[name]["bytes_per_second"]["mean"] / 4 for name in ["generate", "digest"]
    }


def peer_rates(threads: int) -> Rates:
    rates: Rates = {}
    for peer in ["torch", "calls"]:
        rates |= json.loads(output_of([*PYTHON_PEERS, peer, threads]))
    rates |= json.loads(output_of([*PYTHON_PEERS, "mkl", threads], {"MKL_NUM_THREADS": 1}))
    if threads == 1:
        rates |= json.loads(output_of([PEERS / "libtorch_small"]))
        rates |= json.loads(output_of(FIELD_PEERS, {"OMP_NUM_THREADS": 1, "MKL_NUM_THREADS": 1}))
    calls = [name.split()[1] for name in rates if name.startswith("torch call_")]
    return rates | {
        f"best {call}": max(rates[f"torch {call}"], rates.get(f"numpy {call}", 0)) for call in calls
    }


def file_rates(folder: Path, ranks: int) -> Rates:
    """The best of three writes: a virtual machine is slow to hand out pages that it has not used."""
    seconds: dict[str, list[float]] = defaultdict(list)
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path, launcher = Path(scratch, "bench.h5"), ["mpirun", "-n", ranks]
        # LD_PRELOAD cannot hold a path with a space.
        slowly = ["env", f"LD_LIBRARY_PATH={PEERS}", "LD_PRELOAD=slow_sync.so"]
        job = [PROGRAM, "randn", FILE_ELEMENTS, "-o", path]

        def as_process(name: str, command: list[object]) -> None:
            start = time.perf_counter()
            report_of([*launcher, *command])
            seconds[name].append(time.perf_counter() - start)
            path.unlink()

        for _ in range(3):
            as_process("file_process", job)
            as_process("slow_sync", [*slowly, *job])
            as_process("no_sync", [*slowly, *job, "--no-sync"])
        seconds["no_sync_and_allowance"] = [1.1 * min(seconds["no_sync"]) + 2]
        torch_rate: Rates = json.loads(output_of([*PYTHON_PEERS, "h5py", path, FILE_ELEMENTS]))
    return {name: FILE_ELEMENTS / min(each) for name, each in seconds.items()} | torch_rate


def inspect_rates(folder: Path) -> dict[int, Rates]:
    """Of whole processes, from the page cache, by the number of threads."""
    rates: dict[int, Rates] = {1: {}, 2: {}}
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        path = Path(scratch, "bench.h5")
        for dtype, count in [("float32", 2**28), ("bfloat16", 2**28), ("int64", 2**27)]:
            factory = ["randint", "--high", 10**9] if dtype == "int64" else ["randn"]
            output_of([PROGRAM, *factory, count, "--dtype", dtype, "-o", path, "--no-sync"])
            for threads, measured in rates.items():
                for name, flags in [("inspect", ["--no-histogram"]), ("histogram", [])]:
                    command = [PROGRAM, "inspect", path, f"--kokkos-num-threads={threads}", *flags]
                    seconds = timeit.repeat(partial(output_of, command), number=1, repeat=2)
                    measured[f"{name}_{dtype}"] = count / min(seconds)
            peer = output_of([*PYTHON_PEERS, "statistics", path], {"OMP_NUM_THREADS": 1})
            rates[1][f"numpy inspect_{dtype}"] = float(peer)
            path.unlink()
    return rates


def job_rates(threads: int) -> Rates:
    """A job's file is row-major, so here channels-last is another order than the values'."""
    size = ["1x1280x256x256", "--discard", f"--kokkos-num-threads={threads}"]
    jobs = {
        f"job_mt19937_{order}": ["rand", "--engine", "mt19937", "--memory-format", order]
        for order in ["contiguous_format", "channels_last"]
    } | {"job_philox": ["randn", "--engine", "philox"]}
    return {
        name: 1280 * 256**2 / report_of([PROGRAM, *job, *size])["job_seconds"]
        for name, job in jobs.items()
    }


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
        for work, against, ratio_by_threads in targets(rounds[1][0])
        for threads, target in ratio_by_threads.items()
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
    subprocess.run([ROOT / "perf/install-peers"], check=True)
    wanted = ["-DKINDLING_BUILD_BENCHMARKS=ON", "-DKINDLING_ENABLE_FORTRAN=ON"]
    subprocess.run([ROOT / "scripts/build", *wanted], check=True)

    rounds: dict[int, list[Rates]] = {1: [], 2: []}
    for number in range(options.rounds):
        print(f"round {number + 1} of {options.rounds}", file=sys.stderr)
        for threads, measured in rounds.items():
            measured.append(kindling_rates(threads) | peer_rates(threads) | job_rates(threads))
        for threads, rates in inspect_rates(options.folder).items():
            rounds[threads][-1] |= rates
        one, two = rounds[1][-1], rounds[2][-1]
        one["randn and fft"] = 1 / (1 / one["randn_float32"] + 1 / one["fft"])
        two |= file_rates(options.folder, 2) | {f"one thread {name}": one[name] for name in one}
    results = judge(rounds)
    facts = {"build": output_of([PROGRAM, "info"]), "results": results, "rounds": rounds}
    (options.folder / "peers.json").write_text(json.dumps(facts, indent=1))
    print(table(results))
    print(f"\nAs JSON: {options.folder / 'peers.json'}")


if __name__ == "__main__":
    main()

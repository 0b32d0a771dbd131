"""Reads a scaling study's reports, and sums them up."""

import csv
import json
import math
import statistics
import sys
from typing import Any

from launch import markdown_table
from scaling_points import Point, Study

Reports = dict[Point, list[Any]]


def complete_reports(study: Study, point: Point) -> list[Any]:
    reports = []
    for path in study.report_paths(point):
        try:
            report = json.loads(path.read_text())
        except (OSError, ValueError):
            continue
        if report.get("outcome", "complete") != "complete":
            continue
        if report.get("verdict") == "failed":
            sys.exit(f"{path} has other digests than the deck expects")
        if (report["ranks"], report["threads"]) != (point.ranks, point.threads):
            sys.exit(
                f"{path} did not run on {point.ranks} ranks of {point.threads} threads; does the launcher match the build's MPI?"
            )
        if study.nodes(point) not in (None, report.get("nodes")):
            sys.exit(
                f"{path} did not run on {study.nodes(point)} nodes; place the ranks with --launcher-args, or use srun"
            )
        reports.append(report)
    if len(reports) < study.options.repeats:
        print(
            f"missing: {point} has {len(reports)} of {study.options.repeats} reports",
            file=sys.stderr,
        )
    return reports


def require_same_digests(reports: Reports) -> None:
    digests = {
        tuple(t["digest"] for t in report["tensors"]): point
        for point, each in reports.items()
        for report in each
        if point.work != "read"
    }
    if len(digests) > 1:
        sys.exit(f"the digests differ between points: {', '.join(map(str, digests.values()))}")


def spread(name: str, values: list[float]) -> dict[str, float]:
    return {name: statistics.median(values), f"{name}_min": min(values), f"{name}_max": max(values)}


def rounded(values: dict[str, float]) -> dict[str, float]:
    return {name: float(f"{value:.4g}") for name, value in values.items()}


def verdict_of(reports: list[Any]) -> str:
    """A weak study's larger jobs have no expected digests, and one that --set changes has fewer."""
    if any(report["verdict"] != "passed" for report in reports):
        return "unchecked"
    tensors = len(reports[0]["tensors"])
    checked = reports[0].get("checked_tensors", tensors)
    return "passed" if checked == tensors else f"passed for {checked} of {tensors}"


def bytes_of(report: Any) -> int:
    return int(report["generated_bytes"] or report["read_bytes"])


def row_of(study: Study, point: Point, reports: Reports) -> dict[str, Any]:
    base = next(other for other in reports if other.series == point.series)
    times, base_times = (
        [report["job_seconds"] for report in reports[each]] for each in (point, base)
    )
    ideal = point.workers / base.workers
    first = reports[point][0]
    # In a weak study, by the bytes that the jobs really had.
    growth = bytes_of(first) / max(bytes_of(reports[base][0]), 1)
    speedup = statistics.median(base_times) / statistics.median(times) * growth
    gibibytes = bytes_of(first) / 2**30
    return (
        {
            "work": point.series,
            "ranks": point.ranks,
            "threads": point.threads,
            "bytes": bytes_of(first),
        }
        | rounded(spread("seconds", times) | {"speedup": speedup, "efficiency": speedup / ideal})
        | rounded(spread("gib_per_second", [gibibytes / time for time in times]))
        | {"nodes": first.get("nodes"), "runs": len(times), "verdict": verdict_of(reports[point])}
    )


def size_text(size: float) -> str:
    power = min(int(math.log2(max(size, 1)) // 10), 5)
    return f"{size / 1024**power:.4g} {['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]}"


def description(study: Study, reports: Reports) -> list[str]:
    """The problem and the machine, a line for each."""
    point, (report, *_) = min(reports.items(), key=lambda item: item[0].workers)
    kinds = sorted({f"{t['dtype']} {t['factory']}" for t in report["tensors"] if "dtype" in t})
    size = size_text(bytes_of(report) / (point.workers if study.kind == "weak" else 1))
    contents = ", ".join(kinds) if 0 < len(kinds) <= 3 else f"{len(report['tensors'])} tensors"
    machine = [
        study.options.machine or report.get("host"),
        report.get("processor"),
        report["simd"] if report["device"] == "cpu" else report["device"],
        f"{report['kernels']} kernels" if "kernels" in report else None,
        f"ranks per node: {study.ranks_per_node}" if study.ranks_per_node else None,
        f"Kindling {report['kindling_version']}",
        report.get("date", "")[:10],
    ]
    return [
        f"{study.kind.capitalize()} scaling of {study.deck.name}: {size}{' a core' if study.kind == 'weak' else ''} of {contents}",
        ", ".join(filter(None, machine)),
    ]


def summarise(study: Study) -> None:
    reports = {point: each for point in study.points if (each := complete_reports(study, point))}
    if not reports:
        sys.exit(f"no report of a complete run in {study.folder}")
    if study.kind == "strong":
        require_same_digests(reports)
    rows = [row_of(study, point, reports) for point in reports]
    with open(study.summary_path(".csv"), "w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    shown = [name for name in rows[0] if not name.startswith("gib_per_second_")]
    print(markdown_table([shown, *([row[name] for name in shown] for row in rows)]))
    print(f"\nWritten: {study.summary_path('.csv')}")
    try:
        from scaling_plot import plot
    except ModuleNotFoundError as error:
        print(
            f"The plot needs matplotlib ({error}). Install it, and repeat the command with --collect.",
            file=sys.stderr,
        )
        return
    plot(study, description(study, reports), rows)
    print(f"Written: {study.summary_path('.svg')}")

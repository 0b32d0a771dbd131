"""The points of a scaling study, and the command that measures each."""

import argparse
import itertools
import json
import math
import re
import shlex
import sys
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

from launch import ROOT, output_of

# The keys of a deck that give a tensor's first size.
GROWING_KEYS = ("size", "n", "steps")


class Point(NamedTuple):
    work: str
    ranks: int
    threads: int
    # Where these are empty, the deck's own hold.
    method: str = ""
    files: str = ""

    @property
    def series(self) -> str:
        """It is the same for the points of one curve."""
        return "-".join(
            filter(None, [self.work, self.method, self.files and f"files-{self.files}"])
        )

    @property
    def workers(self) -> int:
        return self.ranks * self.threads

    def __str__(self) -> str:
        return f"{self.series} on {self.ranks} ranks x {self.threads} threads"


def tensors_in(deck: Path) -> dict[str, dict[str, Any]]:
    try:
        return {t["name"]: t for t in tomllib.loads(deck.read_text("utf-8-sig"))["tensor"]}
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(f"a weak study needs a deck in UTF-8 and plain TOML; {deck}: {error}")


def typed_size(text: str) -> list[int]:
    listed = (
        text if text.strip().startswith("[") or "," in text else f"[{re.sub('[xX]', ',', text)}]"
    )
    try:
        return list(map(math.trunc, tomllib.loads(f"size = {listed}")["size"]))
    except (ValueError, TypeError):
        sys.exit(f"a weak study needs a size such as [64, 1024] or 64x1024, got {text!r}")


def grown(deck: Path, settings: list[str], factor: int) -> list[str]:
    """The settings, with others that multiply the first size of each tensor."""
    tensors = tensors_in(deck)
    others = []
    for setting in settings:
        key, _, value = setting.partition("=")
        name, _, which = key.strip()[len("tensor.") :].rpartition(".")
        if which.lower() in GROWING_KEYS:
            tensors.setdefault(name.strip("\"'"), {})[which.lower()] = value
        else:
            others.append(setting)
    sizes = {
        name: {key: typed_size(str(table[key])) for key in GROWING_KEYS if key in table}
        for name, table in tensors.items()
        if table.get("factory") not in ("arange", "eye")
    }

    def is_broadcast(name: str) -> bool:
        """Whether it is another tensor's parameter, and is repeated along that one's first axis."""
        own = next(iter(sizes[name].values()), [])
        return any(
            own[:1] != whole[:1] or len(own) < len(whole)
            for user, table in tensors.items()
            if user != name and name in (table.get(key) for key in ("mean", "std", "p", "rate"))
            if (whole := sizes.get(user, {}).get("size"))
        )

    assignments = []
    for name, keys in sizes.items():
        times = 1 if is_broadcast(name) else factor
        for key, size in keys.items():
            larger = [times * n for n in size[:1]] + size[1:]
            quoted = json.dumps(name, ensure_ascii=False)
            assignments.append(f"tensor.{quoted}.{key}={larger if key == 'size' else larger[0]}")
    return assignments + others


class Study:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.kind: str = options.kind
        self.folder: Path = options.folder.resolve()
        self.deck: Path = (options.deck or ROOT / f"inputs/{self.kind}_scaling.toml").resolve()
        self.ranks_per_node: int | None = (
            options.ranks_per_node or options.gpus_per_node or (options.nodes and 1)
        )
        ranks = [n * self.ranks_per_node for n in options.nodes] if options.nodes else options.ranks
        every = {
            Point(work, *workers, *([] if work == "generate" else io))
            for work in options.work
            for workers in itertools.product(ranks, options.threads)
            for io in itertools.product(options.method, options.files)
        }
        self.points = sorted(
            (point for point in every if point.workers <= options.max_workers),
            key=lambda point: (point.series, point.workers, point.ranks),
        )

    def nodes(self, point: Point) -> int | None:
        """None if that is left to the launcher."""
        return math.ceil(point.ranks / self.ranks_per_node) if self.ranks_per_node else None

    def path(self, point: Point, ending: str) -> Path:
        return self.folder / f"{self.kind}-{point.series}-{point.ranks}x{point.threads}{ending}"

    def summary_path(self, ending: str) -> Path:
        return self.folder / f"{self.kind}{ending}"

    def report_paths(self, point: Point) -> list[Path]:
        return [self.path(point, f"-{repeat}.json") for repeat in range(self.options.repeats)]

    def scratch_paths(self, point: Point) -> list[Path]:
        return [self.path(point, ending) for ending in (".h5", ".h5.partial", ".h5.journal")]

    def remove_scratch(self, point: Point) -> None:
        parts = self.folder.glob(self.path(point, ".*.h5*").name)
        for path in [*self.scratch_paths(point), *parts]:
            path.unlink(missing_ok=True)

    def srun_placement(self, point: Point) -> list[str]:
        words = [f"--cpus-per-task={point.threads}", "--cpu-bind=cores"]
        if self.ranks_per_node:
            words += [
                f"--nodes={self.nodes(point)}",
                f"--ntasks-per-node={min(self.ranks_per_node, point.ranks)}",
            ]
        return words + ["--gpu-bind=none"] * bool(self.options.gpus_per_node)

    def settings(self, point: Point) -> list[str]:
        given = self.options.set
        every = grown(self.deck, given, point.workers) if self.kind == "weak" else given
        return [f"--set={setting}" for setting in every]

    def planned_bytes(self, point: Point) -> int:
        words = ["--dry-run", "--device", "cpu", "--as-rank", f"0/{point.ranks}"]
        plan = output_of([self.options.program, "run", self.deck, *words, *self.settings(point)])
        return int(re.findall(r"\((\d+) bytes\) to generate", plan)[-1])

    def require_growth(self) -> None:
        """Ends a weak study in which the work of a worker would not stay the same."""
        by_workers = {point.workers: point for point in self.points}
        shares = {n: self.planned_bytes(point) / n for n, point in sorted(by_workers.items())}
        if min(shares.values()) < 0.95 * max(shares.values()) or not any(shares.values()):
            listed = ", ".join(f"{share:.0f} on {n}" for n, share in shares.items())
            sys.exit(
                f"{self.deck} does not grow with the workers, as a weak study needs; the bytes of each would be {listed}"
            )

    def commands(self, point: Point, mpirun_placement: list[str]) -> list[list[str]]:
        """The last is the one that is measured, and lacks only --report."""
        options = self.options
        program = [
            options.launcher,
            "-n",
            point.ranks,
            *(self.srun_placement(point) if options.launcher == "srun" else mpirun_placement),
            *shlex.split(options.launcher_args),
            options.program.resolve(),
        ]
        path = self.path(point, ".h5")
        shared = ["--quiet", f"--kokkos-num-threads={point.threads}"]
        shared += [f"--method={point.method}"] * bool(point.method)
        output = ["--discard"] if point.work == "generate" else ["-o", path, "--force"]
        output += [f"--files={point.files}"] * bool(point.files)
        commands = [[*program, "run", self.deck, *output, *shared, *self.settings(point)]]
        if point.work == "read":
            commands.append([*program, "verify", path, "--digests", "--drop-cache", *shared])
        return [list(map(str, words)) for words in commands]

    def set_aside(self, points: list[Point]) -> None:
        """Moves these points' reports to a new folder, with the summary that was made of them."""
        reports = [
            path for point in points for path in self.folder.glob(self.path(point, "-*.json").name)
        ]
        if not reports:
            return
        folders = (self.folder / f"earlier-{number}" for number in itertools.count(1))
        aside = next(folder for folder in folders if not folder.exists())
        aside.mkdir()
        for path in [*reports, self.summary_path(".csv"), self.summary_path(".svg")]:
            if path.exists():
                path.rename(aside / path.name)
        print(f"earlier reports are now in {aside}", file=sys.stderr)

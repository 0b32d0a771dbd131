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
from typing import NamedTuple

from launch import ROOT


class Point(NamedTuple):
    work: str
    ranks: int
    threads: int

    @property
    def workers(self) -> int:
        return self.ranks * self.threads

    def __str__(self) -> str:
        return f"{self.work} on {self.ranks} ranks x {self.threads} threads"


def sizes_in(deck: Path) -> dict[str, list[int]]:
    """By the key that --set gives each."""
    try:
        return {
            f"tensor.{json.dumps(t['name'], ensure_ascii=False)}.size": list(
                map(math.trunc, t["size"])
            )
            for t in tomllib.loads(deck.read_text("utf-8-sig"))["tensor"]
            if "size" in t
        }
    except (OSError, ValueError, LookupError, TypeError) as error:
        sys.exit(
            f"a weak study needs a UTF-8 deck whose sizes are lists of numbers; {deck}: {error}"
        )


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
    sizes = sizes_in(deck)
    others = []
    for setting in settings:
        key, _, value = setting.partition("=")
        if key.strip().lower().endswith(".size"):
            name = key.strip()[len("tensor.") : -len(".size")].strip("\"'")
            sizes[f"tensor.{json.dumps(name, ensure_ascii=False)}.size"] = typed_size(value)
        else:
            others.append(setting)
    return [
        f"{key}={[factor * n for n in size[:1]] + size[1:]}" for key, size in sizes.items()
    ] + others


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
        every = itertools.product(set(options.work), set(ranks), set(options.threads))
        self.points = sorted(
            (
                point
                for point in itertools.starmap(Point, every)
                if point.workers <= options.max_workers
            ),
            key=lambda point: (point.work, point.workers, point.ranks),
        )

    def nodes(self, point: Point) -> int | None:
        """None if that is left to the launcher."""
        return math.ceil(point.ranks / self.ranks_per_node) if self.ranks_per_node else None

    def path(self, point: Point, ending: str) -> Path:
        return self.folder / f"{self.kind}-{point.work}-{point.ranks}x{point.threads}{ending}"

    def summary_path(self, ending: str) -> Path:
        return self.folder / f"{self.kind}{ending}"

    def report_paths(self, point: Point) -> list[Path]:
        return [self.path(point, f"-{repeat}.json") for repeat in range(self.options.repeats)]

    def scratch_paths(self, point: Point) -> list[Path]:
        return [self.path(point, ending) for ending in (".h5", ".h5.partial", ".h5.journal")]

    def srun_placement(self, point: Point) -> list[str]:
        words = [f"--cpus-per-task={point.threads}", "--cpu-bind=cores"]
        if self.ranks_per_node:
            words += [
                f"--nodes={self.nodes(point)}",
                f"--ntasks-per-node={min(self.ranks_per_node, point.ranks)}",
            ]
        return words + ["--gpu-bind=none"] * bool(self.options.gpus_per_node)

    def command(self, point: Point, mpirun_placement: list[str]) -> list[str]:
        """All but --report."""
        options = self.options
        settings = (
            grown(self.deck, options.set, point.workers) if self.kind == "weak" else options.set
        )
        words = [
            options.launcher,
            "-n",
            point.ranks,
            *(self.srun_placement(point) if options.launcher == "srun" else mpirun_placement),
            *shlex.split(options.launcher_args),
            options.program.resolve(),
            "run",
            self.deck,
            *(
                ["--discard"]
                if point.work == "generate"
                else ["-o", self.path(point, ".h5"), "--force"]
            ),
            "--quiet",
            f"--kokkos-num-threads={point.threads}",
            *(f"--set={setting}" for setting in settings),
        ]
        return [str(word) for word in words]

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

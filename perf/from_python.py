#!/usr/bin/env python3
"""Times the installed Python package and PyTorch in alternation, on one thread.

It needs kindling, torch and transformers. A ratio is taken within each round.
"""

import argparse
import os
import statistics
import tempfile
import timeit
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

os.environ["OMP_NUM_THREADS"] = "1"

import torch
from launch import markdown_table
from transformers import GPT2Config, GPT2LMHeadModel

import kindling as kd
import kindling.torch as kt

LARGE = 2**26


class Race(NamedTuple):
    work: str
    ours: Callable[[], object]
    theirs: Callable[[], object]
    target: float | None
    calls: int = 1


def factory_races(library: Any) -> Iterator[Race]:
    def touched(zeros: Any) -> None:
        """Untouched zeros may have no memory yet."""
        torch.from_dlpack(zeros)[::1024].fill_(1)

    name = library.__name__
    yield Race(f"{name}.randn", lambda: library.randn(LARGE), lambda: torch.randn(LARGE), 5)
    yield Race(
        f"{name}.zeros, each page then written",
        lambda: touched(library.zeros(LARGE)),
        lambda: touched(torch.zeros(LARGE)),
        3,
    )
    for factory in ("zeros", "randn"):
        yield small_race(name, getattr(library, factory), getattr(torch, factory))


def small_race(library: str, ours: Any, theirs: Any) -> Race:
    work = f"{library}.{theirs.__name__}(2, 3)"
    return Race(work, lambda: ours(2, 3), lambda: theirs(2, 3), 0.5, calls=20_000)


def empty_gpt2() -> Any:
    with torch.device("meta"):
        return GPT2LMHeadModel(GPT2Config())


def drawn_once_by_pytorch() -> None:
    model = empty_gpt2().to_empty(device="cpu")
    model.tie_weights()
    for name, parameter in model.named_parameters():
        if parameter.ndim == 2:
            torch.nn.init.normal_(parameter, std=0.02)
        else:
            torch.nn.init.constant_(parameter, name.endswith("weight"))


def model_races(folder: Path) -> Iterator[Race]:
    def initialised() -> Any:
        return kt.init_module(empty_gpt2(), seed=1)

    yield Race(
        "GPT-2, against its constructor", initialised, lambda: GPT2LMHeadModel(GPT2Config()), 4
    )
    yield Race("GPT-2, against one draw of each weight", initialised, drawn_once_by_pytorch, 4)

    weights = initialised().to(torch.bfloat16).state_dict()
    kd.write(folder / "gpt2.h5", weights, sync=False)
    torch.save(weights, folder / "gpt2.pt")
    loaded = initialised().to(torch.bfloat16)
    yield Race(
        "load_into, bfloat16, against a mapped torch.load",
        lambda: kt.load_into(loaded, folder / "gpt2.h5"),
        lambda: loaded.load_state_dict(torch.load(folder / "gpt2.pt", mmap=True)),
        None,
    )


def row_of(race: Race, rounds: int) -> list[object]:
    def seconds(work: Callable[[], object]) -> float:
        return min(timeit.repeat(work, number=race.calls, repeat=2)) / race.calls

    pairs = [(seconds(race.ours), seconds(race.theirs)) for _ in range(rounds)]
    ratios = [theirs / ours for ours, theirs in pairs]
    ratio = statistics.median(ratios)
    return [
        race.work,
        f"{statistics.median(ours for ours, _ in pairs):.3g}",
        f"{ratio:.3g} ({min(ratios):.3g} to {max(ratios):.3g})",
        race.target or "",
        "**missed**" if ratio < (race.target or 0) else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder:
        races = [*factory_races(kd), *factory_races(kt), *model_races(Path(folder))]
        rows = [row_of(race, rounds) for race in races]
    print(markdown_table([["Work", "Seconds", "Ratio", "Target", ""], *rows]))


if __name__ == "__main__":
    main()

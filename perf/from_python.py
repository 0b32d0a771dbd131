#!/usr/bin/env python3
"""Times the installed Python package and PyTorch in alternation, on one thread.

It needs kindling, torch and transformers. A ratio is taken within each round.
"""

import argparse
import functools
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
    yield Race(f"{name}.randn", lambda: library.randn(LARGE), lambda: torch.randn(LARGE), 6)
    yield Race(
        f"{name}.zeros, each page then written",
        lambda: touched(library.zeros(LARGE)),
        lambda: touched(torch.zeros(LARGE)),
        3,
    )
    yield sized_race(library, "randn", 16, 0.5)
    yield sized_race(library, "randn", 4096, 3)


def sized_race(library: Any, factory: str, count: int, target: float, **options: Any) -> Race:
    given = torch.ones(count) if factory.endswith("_like") else count
    # A Python function around so short a call would hide part of the difference.
    ours, theirs = (
        functools.partial(getattr(each, factory), given, **options) for each in (library, torch)
    )
    work = f"{library.__name__}.{factory} of {count}{' with a dtype' * bool(options)}"
    return Race(work, ours, theirs, target, calls=max(1, 20_000_000 // (count + 1000)))


def zeros_races() -> Iterator[Race]:
    for factory in ("zeros", "zeros_like"):
        yield sized_race(kt, factory, 16, 0.7, dtype=torch.float64)
        for power in (4, 12, 18, 21, 22, 23, 26):
            yield sized_race(kt, factory, 2**power, 0.7)


def empty_gpt2(context: Any) -> Any:
    with context:
        return GPT2LMHeadModel(GPT2Config())


def drawn_once_by_pytorch() -> None:
    model = empty_gpt2(torch.device("meta")).to_empty(device="cpu")
    model.tie_weights()
    for name, parameter in model.named_parameters():
        if parameter.ndim == 2:
            torch.nn.init.normal_(parameter, std=0.02)
        else:
            torch.nn.init.constant_(parameter, name.endswith("weight"))


def model_races(folder: Path) -> Iterator[Race]:
    def initialised() -> Any:
        return kt.init_module(empty_gpt2(kt.deferred()), seed=1)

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
        races = [*factory_races(kd), *factory_races(kt), *zeros_races(), *model_races(Path(folder))]
        rows = [row_of(race, rounds) for race in races]
    print(markdown_table([["Work", "Seconds", "Ratio", "Target", ""], *rows]))


if __name__ == "__main__":
    main()

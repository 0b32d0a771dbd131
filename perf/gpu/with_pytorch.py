"""PyTorch's side of the check of a GPU. It needs no Python package of Kindling's.

with_pytorch.py rates ELEMENTS FILE                writes PyTorch's seconds for the cases of cases.hpp
with_pytorch.py philox LARGEST COMMAND...          compares kindling_gpu_philox with torch.cuda
"""

import math
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import torch

DEVICE = "cuda"
ROUNDS = 7
KEPT = 1 << 14
# A card's sine is approximate, so its normals are near ours. A 16-bit one may round the other way.
NORMAL_TOLERANCE = {"float32": 1.4e-5, "float64": 1e-13, "float16": 2**-8, "bfloat16": 2**-5}


def timed_calls(count: int) -> dict[str, tuple[str, Callable[[Any], Any]]]:
    """By the name of our case, a dtype and what fills a flat tensor of it."""
    side = math.isqrt(count)
    init = torch.nn.init
    rates = {rate: torch.full((1,), float(rate), device=DEVICE).expand(count) for rate in (3, 300)}
    means = torch.linspace(0, 1, side, device=DEVICE).expand(side, side)
    in_float32: dict[str, Callable[[Any], Any]] = {
        "zeros": lambda out: out.zero_(),
        "ones": lambda out: out.fill_(1),
        "full": lambda out: out.fill_(1.5),
        "eye": lambda out: torch.eye(side, out=out.view(side, side)),
        "arange float32": lambda out: torch.arange(count, out=out),
        "linspace": lambda out: torch.linspace(-1, 3, count, out=out),
        "logspace": lambda out: torch.logspace(-3, 3, count, out=out),
        "randn": lambda out: out.normal_(),
        "randn philox": lambda out: out.normal_(),
        "rand": lambda out: out.uniform_(),
        "rand philox": lambda out: out.uniform_(),
        "normal": lambda out: out.normal_(1, 0.02),
        "normal varying": lambda out: torch.normal(means, 2, out=out.view(side, side)),
        "embedding": lambda out: out.normal_().view(side, side)[3].zero_(),
        "uniform": lambda out: out.uniform_(-2, 3),
        "bernoulli": lambda out: out.bernoulli_(0.3),
        "trunc_normal": init.trunc_normal_,
        "log_normal": lambda out: out.log_normal_(0, 1),
        "exponential": lambda out: out.exponential_(2),
        "poisson 3": lambda _: torch.poisson(rates[3]),
        "poisson 300": lambda _: torch.poisson(rates[300]),
        "xavier_uniform": lambda out: init.xavier_uniform_(out.view(side, side)),
        "xavier_normal": lambda out: init.xavier_normal_(out.view(side, side)),
        "kaiming_uniform": lambda out: init.kaiming_uniform_(out.view(side, side)),
        "kaiming_normal": lambda out: init.kaiming_normal_(out.view(side, side)),
    }
    calls = {name: ("float32", call) for name, call in in_float32.items()}
    for dtype in ("float16", "bfloat16", "float64"):
        calls[f"randn {dtype}"] = (dtype, in_float32["randn"])
        calls[f"rand {dtype}"] = (dtype, in_float32["rand"])
    calls["arange"] = ("int64", in_float32["arange float32"])
    calls["randint"] = ("int64", lambda out: out.random_(0, 1000))
    calls["randperm"] = ("int64", lambda out: torch.randperm(count, out=out))
    return calls


def write_rates(count: int, path: Path) -> None:
    print(f"PyTorch {torch.__version__} on {torch.cuda.get_device_name()}")
    with path.open("w") as file:
        for name, (dtype, call) in timed_calls(count).items():
            times = []
            try:
                out = torch.empty(count, dtype=getattr(torch, dtype), device=DEVICE)
                for _ in range(1 + ROUNDS):
                    torch.cuda.synchronize()
                    start = time.perf_counter()
                    call(out)
                    torch.cuda.synchronize()
                    times.append(time.perf_counter() - start)
            except torch.cuda.OutOfMemoryError:
                print(f"PyTorch lacks the memory for {name}")
                continue
            print(statistics.median(times[1:]), name, file=file)


class Call(NamedTuple):
    factory: str
    dtype: str
    elements: int
    argument: float = 0

    def make(self, generator: Any) -> Any:
        out = torch.empty(self.elements, dtype=getattr(torch, self.dtype), device=DEVICE)
        if self.factory == "rand":
            return out.uniform_(generator=generator)
        if self.factory == "randn":
            return out.normal_(generator=generator)
        if self.factory == "randint":
            return out.random_(0, int(self.argument), generator=generator)
        if self.factory == "bernoulli":
            return out.bernoulli_(self.argument, generator=generator)
        return torch.bernoulli(out.fill_(self.argument), generator=generator)


def philox_calls(threads: int, largest: int) -> list[Call]:
    """The sizes lie around those at which PyTorch changes its grid, or halves its launch."""
    calls = []
    for size in (1, 1000, threads, threads + 1, 4 * threads + 1, 10**7):
        calls += [
            Call(name, dtype, size) for name in ("rand", "randn") for dtype in NORMAL_TOLERANCE
        ]
        calls += [Call("randint", "int64", size, high) for high in (1000, 2**28 - 1, 2**28, 2**40)]
        calls += [Call(name, "float32", size, 0.3) for name in ("bernoulli", "chances")]
    calls += [Call("rand", "float32", size) for size in (2**29, 2**29 + 1, 2**30 + 3)]
    return [call for call in calls if call.elements <= largest]


def agrees(call: Call, values: bytes, state: str) -> bool:
    """The second call shows whether the first moved the generator rightly."""
    generator = torch.Generator(DEVICE).manual_seed(5)
    theirs = []
    for _ in range(2):
        made = call.make(generator)
        theirs += [made[:KEPT].double().cpu(), made[-KEPT:].double().cpu()]
    ours = torch.frombuffer(bytearray(values), dtype=torch.float64)
    worst = (ours - torch.cat(theirs)).abs().max().item()
    tolerance = NORMAL_TOLERANCE[call.dtype] if call.factory == "randn" else 0
    offset = int(state.split()[-2])
    if worst <= tolerance and offset == generator.get_offset():
        return True
    print(f"DIFFERENT  {call}: by {worst:.3g}, at offset {offset} for {generator.get_offset()}")
    return False


def compare_philox(largest: int, command: list[str]) -> bool:
    if torch.version.hip:
        print("Not compared: philox follows PyTorch on CUDA, and this PyTorch is for ROCm.")
        return True
    card = torch.cuda.get_device_properties(0)
    grid = (card.multi_processor_count, card.max_threads_per_multi_processor)
    calls = philox_calls(math.prod(grid), largest)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        lines = (" ".join(map(str, (*call, min(KEPT, call.elements)))) + "\n" for call in calls)
        (folder / "calls").write_text("".join(lines))
        arguments = ["x".join(map(str, grid)), str(folder / "calls"), name]
        states = subprocess.check_output([*command, *arguments], text=True).splitlines()
        same = sum(
            agrees(call, (folder / str(line)).read_bytes(), states[line])
            for line, call in enumerate(calls)
        )
    print(f"{same} of {len(calls)} calls agree with PyTorch {torch.__version__} on {card.name}.")
    return same == len(calls)


def main(what: str, size: str, *rest: str) -> None:
    if what == "rates":
        write_rates(int(size), Path(rest[0]))
    elif not compare_philox(int(size), list(rest)):
        sys.exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])

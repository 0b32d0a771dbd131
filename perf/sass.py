"""Reads the kernels of an object file as SASS, and counts what a warp issues for one."""

import re
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

# A branch around one of these is taken: the slow path of a square root, and a fill's single bytes.
COLD = re.compile(r"\bCALL\b|STG\.E\.U8")


@dataclass(frozen=True)
class Loop:
    first: int
    last: int

    def holds(self, other: "Loop") -> bool:
        return self.first <= other.first and other.last <= self.last


def branch_target(instruction: str) -> int | None:
    match = re.search(r"\bBRA\b.*0x([0-9a-f]+)$", instruction)
    return int(match[1], 16) // 16 if match else None


class Kernel:
    def __init__(self, name: str, listing: str) -> None:
        self.name = name
        everything = [each.strip() for each in re.findall(r"/\*[0-9a-f]{4,}\*/\s+(.*?);", listing)]
        # Subroutines come after the end.
        self.code = everything[: everything.index("EXIT") + 1]
        branches = [(at, to) for at, each in enumerate(self.code) if (to := branch_target(each))]
        self.loops = sorted(
            (Loop(to, at) for at, to in branches if to <= at),
            key=lambda loop: loop.last - loop.first,
        )
        self.cold: set[int] = set()
        for at, instruction in enumerate(self.code):
            around = [range(start + 1, to) for start, to in branches if start < at < to]
            if COLD.search(instruction) and around:
                nearest = min(around, key=len)
                self.cold.update(nearest)

    def has(self, loop: Loop, pattern: str) -> bool:
        return any(re.search(pattern, each) for each in self.code[loop.first : loop.last])

    def loops_around(self, inner: Loop) -> list[Loop]:
        """From the inside out."""
        return [loop for loop in self.loops if loop != inner and loop.holds(inner)]

    def issued(self, passes: Mapping[Loop, float], warps: float) -> float:
        """By all warps, given the passes that they make in all through some loops. Any other loop is
        passed once each time that it is reached, and no branch skips anything but cold code."""
        total = 0.0
        for at in set(range(len(self.code))) - self.cold:
            inside = (
                passes[loop] for loop in self.loops if loop in passes and loop.holds(Loop(at, at))
            )
            total += next(inside, warps)
        return total


def kernels_in(path: Path) -> list[Kernel]:
    listing = subprocess.check_output(["cuobjdump", "-sass", path], text=True)
    readable = subprocess.check_output(["c++filt"], input=listing, text=True)
    plain = re.sub(r"(kindling|detail|scalar|\(anonymous namespace\))::", "", readable)
    found = re.findall(r"Function : ([^\n]*)(.*?)(?=Function :|\Z)", plain, re.DOTALL)
    return [Kernel(name, body) for name, body in found]

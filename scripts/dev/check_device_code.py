#!/usr/bin/env python3
"""Checks, in what `scripts/build cuda` or `hip` left, that the randn kernels use no approximate or
contractible floating-point instruction and spill no registers."""

import argparse
import re
import sys
from pathlib import Path

OBJECT = "src/CMakeFiles/kindling_core.dir/Unity/unity_random_apart_cxx.cxx.o"
RANDN = re.compile(r"TileKernel.*Normal(32|64)|ColumnKernel.*Normal(32|64).*SpacingE[01]ELb0")

# In PTX, a floating-point add or multiply without ".rn" is one that ptxas may fuse.
LOOSE_PTX = re.compile(r"\.approx|\.ftz|\bdiv\.full|\b(?:add|sub|mul|mad)\.f(?:32|64)\b")
LOOSE_IR = re.compile(
    r"\b(?:afn|fast|contract|arcp|reassoc)\b|!fpmath|fmuladd|amdgcn\.(?:rcp|rsq|sqrt|log|sin|cos)|__ocml"
)


def randn_only(pattern: str, text: str) -> dict[str, str]:
    """The second group of each match whose first, a kernel's name, is one of randn's."""
    found = {
        name: rest
        for name, rest in re.findall(pattern, text, re.DOTALL | re.MULTILINE)
        if RANDN.search(name)
    }
    if not all(any(width in name for name in found) for width in ("Normal32", "Normal64")):
        sys.exit("did not find both randn kernels in the device code")
    return found


def check(
    bodies: dict[str, str], loose: re.Pattern[str], square_root: str, spills: dict[str, int]
) -> list[str]:
    faults = [
        f"{match} in {name}" for name, body in bodies.items() for match in set(loose.findall(body))
    ]
    faults += [
        f"no exact square root in {name}"
        for name, body in bodies.items()
        if square_root not in body
    ]
    faults += [f"{count} spilled in {name}" for name, count in spills.items() if count]
    print(f"{len(bodies)} randn kernels checked, {len(faults)} faults")
    return faults


def total(pattern: str, text: str) -> int:
    counts = re.findall(pattern, text)
    if not counts:
        sys.exit(f"the compiler's report has no '{pattern}'")
    return sum(map(int, counts))


def check_cuda(stem: Path) -> list[str]:
    bodies = randn_only(r"\.entry (\w+)\((.*?)^}", Path(f"{stem}.ptx").read_text())
    reports = randn_only(
        r"Function properties for (\w+)\n([^\n]*)", Path(f"{stem}.log").read_text()
    )
    spills = {name: total(r"(\d+) bytes spill", report) for name, report in reports.items()}
    return check(bodies, LOOSE_PTX, "sqrt.rn", spills)


def check_hip(stem: Path) -> list[str]:
    bodies = randn_only(
        r"^define [^\n]*amdgpu_kernel void @(\w+)\((.*?)^}", Path(f"{stem}.ll").read_text()
    )
    reports = randn_only(
        r"^    \.name: +(\w+)\n(.*?)\.wavefront_size", Path(f"{stem}.s").read_text()
    )
    spills = {name: total(r"gpr_spill_count: +(\d+)", report) for name, report in reports.items()}
    return check(bodies, LOOSE_IR, "llvm.sqrt", spills)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["cuda", "hip"])
    backend = parser.parse_args().backend
    stem = Path(__file__).resolve().parents[2] / f"build-{backend}" / OBJECT
    faults = check_cuda(stem) if backend == "cuda" else check_hip(stem)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()

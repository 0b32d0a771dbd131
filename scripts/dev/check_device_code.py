#!/usr/bin/env python3
"""Checks what `scripts/build cuda` or `hip` left. No kernel of a factory may spill, and those of
randn may use no approximate instruction but the estimate from which the exact root starts."""

import argparse
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "perf"))
sys.dont_write_bytecode = True

from amd_code import ARCHITECTURES, amd_kernels_in  # noqa: E402

OBJECTS = (
    "src/CMakeFiles/kindling_core.dir/Unity/unity_random_apart_cxx.cxx.o",
    "src/CMakeFiles/kindling_core.dir/Unity/unity_factories_apart_cxx.cxx.o",
    "src/CMakeFiles/kindling_core.dir/Unity/unity_loops_apart_cxx.cxx.o",
    "src/CMakeFiles/kindling_io.dir/job/digest_queued.cpp.o",
)
RANDN = re.compile(
    r"(Tile|PhiloxBlock|DrawDigest)Kernel.*Normal(32|64)|ColumnKernel.*Normal(32|64).*(Lb0|false)"
)

# In PTX, a floating-point add or multiply without ".rn" is one that ptxas may fuse.
LOOSE_PTX = re.compile(
    r"(?<!rsqrt)\.approx|(?<!rsqrt\.approx)\.ftz|\bdiv\.full|\b(?:add|sub|mul|mad)\.f(?:32|64)\b"
)
LOOSE_AMD = re.compile(r"v_(?:sqrt|rcp|log|exp|sin|cos)_f|v_(?:mad|mac)_f|_mix")
# Each of these is common in applications.
SAMPLER_FLAGS = (
    "-funsafe-math-optimizations",
    "-ffast-math -fno-finite-math-only",
    "-fno-hip-fp32-correctly-rounded-divide-sqrt",
    "-ffp-contract=off",
)
# Debian's Kokkos has the headers of the HIP backend, but not its library.
OF_HIP_BACKEND = re.compile(r"(Kokkos|desul)::.*(HIP|hip_)")


def check(code: dict[str, str], loose: re.Pattern[str], spills: dict[str, int]) -> list[str]:
    randn = {name: body for name, body in code.items() if RANDN.search(name)}
    if not all(any(width in name for name in randn) for width in ("Normal32", "Normal64")):
        sys.exit("did not find both randn kernels in the device code")
    if len(spills) < len(code):
        sys.exit("the compiler's report lacks some kernels")
    faults = [
        f"{match} in {name}" for name, body in randn.items() for match in set(loose.findall(body))
    ]
    faults += [f"{count} spilled in {name}" for name, count in spills.items() if count]
    print(f"{len(code)} kernels checked, {len(randn)} of them for randn: {len(faults)} faults")
    return faults


def check_closures(build: Path) -> list[str]:
    """nvcc orders a lambda's captures in its own way. If both it and the host's compiler emit an
    inline function's lambda, the linker may pair one's closure with the other's body."""
    lambdas: dict[bool, set[str]] = {True: set(), False: set()}
    for each in build.rglob("*.o"):
        symbols = subprocess.check_output(["nm", "--demangle", "--defined-only", each], text=True)
        lambdas[Path(f"{each}.ptx").exists()].update(
            re.findall(r" W (kindling::.*\{lambda.*)", symbols)
        )
    shared = lambdas[True] & lambdas[False]
    # A lambda that has become a function pointer has no captures, unless it calls another.
    return [
        f"two compilers emit {name}"
        for name in shared
        if "::_FUN(" not in name or name.count("{lambda") > 1
    ]


def check_cuda(build: Path) -> list[str]:
    ptx, log = (
        "".join((build / f"{each}.{kind}").read_text() for each in OBJECTS)
        for kind in ("ptx", "log")
    )
    code = dict(re.findall(r"\.entry (\w+)\((.*?)^}", ptx, re.DOTALL | re.MULTILINE))
    reports = re.findall(r"Function properties for (\w+)\n.* (\d+) bytes spill stores", log)
    return check(code, LOOSE_PTX, {name: int(count) for name, count in reports}) + check_closures(
        build
    )


def sampler_instructions(flags: str) -> Counter[str]:
    command = f"hipcc -std=c++20 -O3 -Iinclude --offload-arch=gfx90a --offload-device-only -S -w -o - {flags}"
    listing = subprocess.check_output(
        [*command.split(), "tests/library/sampler_flags.hip"], text=True, cwd=ROOT
    )
    return Counter(re.findall(r"^\t([vs]_\w+)", listing, re.MULTILINE))


def check_sampler() -> list[str]:
    plain = sampler_instructions("")
    faults = [
        f"{flags} changes a Sampler"
        for flags in SAMPLER_FLAGS
        if sampler_instructions(flags) != plain
    ]
    if "s_trap" not in sampler_instructions("-fgpu-flush-denormals-to-zero") - plain:
        faults.append("a Sampler does not stop where subnormals would be flushed")
    return faults


def check_links(build: Path) -> list[str]:
    programs = [
        build / "kindling",
        *build.glob("tests/*_tests"),
        *build.glob("perf/gpu/kindling_gpu_*"),
    ]
    loaded = subprocess.run(["ldd", "-r", *programs], text=True, capture_output=True, check=True)
    mangled = set(re.findall(r"undefined symbol: (\w+)", loaded.stdout + loaded.stderr))
    undefined = subprocess.check_output(
        ["c++filt"], input="\n".join(mangled), text=True
    ).splitlines()
    if not undefined:
        sys.exit("the linker has hidden the undefined symbols")
    print(f"{len(programs)} programs leave {len(undefined)} symbols to Kokkos' HIP backend")
    return [f"{name} is undefined" for name in undefined if not OF_HIP_BACKEND.search(name)]


def check_hip(build: Path) -> list[str]:
    faults = check_sampler() + check_links(build)
    for architecture in ARCHITECTURES:
        kernels = [
            kernel for each in OBJECTS for kernel in amd_kernels_in(build / each, architecture)
        ]
        code = {kernel.name: " ".join(kernel.code) for kernel in kernels}
        spills = {kernel.name: kernel.spills + kernel.private_bytes for kernel in kernels}
        faults += check(code, LOOSE_AMD, spills)
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["cuda", "hip"])
    backend = parser.parse_args().backend
    build = ROOT / f"build-{backend}"
    faults = check_cuda(build) if backend == "cuda" else check_hip(build)
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()

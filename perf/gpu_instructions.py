"""Counts the instructions that are issued for each value, idle threads included, in what
`scripts/build cuda` or `hip` left. Fails on a clear regression. perf/count-instructions runs it."""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from amd_code import ARCHITECTURES, amd_kernels_in
from sass import Kernel, kernels_in

ROOT = Path(__file__).resolve().parents[1]
OBJECTS = ROOT / "build-cuda/src/CMakeFiles/kindling_core.dir/Unity"
RANDOM = "src/CMakeFiles/kindling_core.dir/Unity/unity_random_apart_cxx.cxx.o"
WARP = 32
TILE = 1024
# Another release of nvcc may differ by this much.
TOLERANCE = 1.05

# A thread's columns: the number of each one's first value, and its count of values.
Thread = list[tuple[int, int]]
# A case, its count, its target, and the count that it is known to have.
Count = tuple[str, float, float, float]


def the_kernel(kernels: list[Kernel], name: str) -> Kernel:
    found = [kernel for kernel in kernels if name in kernel.name]
    if len(found) != 1:
        sys.exit(f"expected one kernel {name}, found {len(found)}")
    return found[0]


def constant_in(source: str, name: str) -> int:
    return int(re.findall(rf"{name} = (\d+)", (ROOT / "src" / source).read_text())[0])


def per_store(kernel: Kernel, stores: int, passes: int = 1) -> float:
    """In a kernel whose innermost loop has so many stores, and is passed so often by a thread."""
    hot = [each for at, each in enumerate(kernel.code) if at not in kernel.cold]
    if sum("STG" in each for each in hot) != stores:
        sys.exit(f"expected {stores} stores in a row in {kernel.name}")
    innermost = next(loop for loop in kernel.loops if kernel.has(loop, "STG"))
    return kernel.issued({innermost: passes}, 1) / (stores * passes)


def in_rows(kernel: Kernel, rows: int) -> float:
    """ptxas makes two versions of the loop. The longer is counted, with all that leads to either."""
    shorter, longer = [loop for loop in kernel.loops if kernel.has(loop, "STG")][:2]
    return kernel.issued({shorter: 0, longer: rows}, 1) / rows


def in_tiles(kernels: list[Kernel], transform: str, real: str) -> float:
    kernel = the_kernel(kernels, f"TileKernel<{transform}, StoreAs<{real}>")
    return per_store(kernel, 32, constant_in("random/xorshift64/portable.cpp", "items_per_thread"))


def for_blackwell() -> list[Kernel]:
    """The build is for sm_90, so this compiles one file again."""
    commands = json.loads((ROOT / "build-cuda/compile_commands.json").read_text())
    (command,) = (each["command"] for each in commands if RANDOM in each["command"])
    flags = re.findall(r" (-[DI]\S+|-isystem \S+|-std=\S+|--fmad=\S+|--expt-\S+)", command)
    with tempfile.TemporaryDirectory() as folder:
        cubin = Path(folder, "tiles.cubin")
        nvcc = (
            "nvcc -x cu -arch=sm_100 --cubin --extended-lambda -O3 -Xcompiler -fopenmp "
            + " ".join(flags)
        )
        source = ROOT / "src/random/xorshift64/portable.cpp"
        subprocess.run([*shlex.split(nvcc), source, "-o", cubin], check=True)
        return kernels_in(cubin)


def passes_of(warp: list[Thread]) -> Counter[str]:
    """A warp goes round a loop as often as its slowest thread."""
    passes: Counter[str] = Counter()
    for row in range(max(map(len, warp))):
        columns = [
            (thread[row][0] % TILE // WARP, thread[row][1]) for thread in warp if row < len(thread)
        ]
        passes["row"] += 1
        passes["skip"] += max(first // 2 for first, _ in columns)
        passes["turn"] += max(
            (min(first + count, WARP) + 1) // 2 - first // 2 for first, count in columns
        )
        in_next_tile = max(first + count - WARP for first, count in columns)
        passes["tile"] += 1 + (in_next_tile > 0)
        passes["turn"] += max(in_next_tile + 1, 0) // 2
    return passes


def in_columns(kernel: Kernel, threads: list[Thread], item_axes: int) -> float:
    """What all threads issue in a kernel for columns of randn."""
    warps = [threads[first : first + WARP] for first in range(0, len(threads), WARP)]
    passes = sum(map(passes_of, warps), Counter[str]())
    turn = next(loop for loop in kernel.loops if kernel.has(loop, "MUFU"))
    tile, row, *_ = kernel.loops_around(turn)
    (skip,) = (loop for loop in kernel.loops if tile.holds(loop) and loop.last < turn.first)
    (index,) = (loop for loop in kernel.loops if loop.last < row.first)
    named = {turn: "turn", tile: "tile", row: "row", skip: "skip"}
    by_loop = {loop: passes[name] for loop, name in named.items()}
    return WARP * kernel.issued(by_loop | {index: len(warps) * (item_axes - 1)}, len(warps))


def threads_of_run(length: int) -> list[Thread]:
    starts = [tile + lane for tile in range(0, length, TILE) for lane in range(WARP)]
    return [[(start, min(-(-(length - start) // WARP), WARP))] for start in starts]


def threads_of_block(transposed: bool) -> list[Thread]:
    """The benchmark's block of 68^3, whose rows begin at place 446 of a tile."""
    together = constant_in("random/xorshift64/columns.cpp", "short_rows_per_item")
    groups = [min(together, 68 - first) for first in range(0, 68, together)]
    columns = [(446 + place, -(-(68 - place) // WARP)) for place in range(WARP)]
    if transposed:
        return [[strand] * rows for rows in groups for strand in columns for _ in range(68)]
    return [[strand] * rows for _ in range(68) for rows in groups for strand in columns]


def nvidia_counts() -> list[Count]:
    random = kernels_in(OBJECTS / "unity_random_apart_cxx.cxx.o")
    factories = kernels_in(OBJECTS / "unity_factories_apart_cxx.cxx.o")
    philox = the_kernel(random, "PhiloxBlockKernel<CardNormal32, StoreAs<float>")
    blocks = constant_in("random/philox/portable.cpp", "blocks_per_item")
    steps = the_kernel(factories, "DenseStepsKernel<RealSteps, float>")
    even = the_kernel(random, "ColumnKernel<Normal32, StoreAs<float>, (Spacing)0")
    indexed = the_kernel(random, "ColumnKernel<Normal32, StoreInDType, (Spacing)1, false")
    randn = in_tiles(random, "StandardNormal32", "float")
    three = 3 * 10_000
    three_right = randn * (three - three % TILE) + in_columns(even, threads_of_run(three % TILE), 1)
    return [
        ("randn float32", randn, 33, 33),
        ("randn float32 on sm_100", in_tiles(for_blackwell(), "StandardNormal32", "float"), 27, 25),
        ("normal float32", in_tiles(random, "Normal32", "float"), 39, 34),
        ("randn bfloat16", in_tiles(random, "Normal32", "BFloat16"), 42, 35),
        ("randn float16", in_tiles(random, "Normal32", "Float16"), 42, 35),
        ("randn float32 of philox", per_store(philox, 4, blocks), 65, 56),
        ("rand float32", in_tiles(random, "Uniform32", "float"), 22, 20),
        (
            "linspace float32",
            in_rows(steps, constant_in("factories/range.cpp", " rows")),
            39,
            39,
        ),
        (
            "a constant, for 4 bytes",
            per_store(the_kernel(factories, "RepeatKernel"), 4) / 4,
            10,
            10,
        ),
        (
            "randn View<float*[3]> LayoutLeft",
            in_columns(indexed, threads_of_run(three), 2) / three,
            150,
            150,
        ),
        ("randn View<float*[3]> LayoutRight", three_right / three, 150, 150),
        ("randn 68^3 LayoutLeft", in_columns(even, threads_of_block(True), 3) / 68**3, 150, 150),
        ("randn 68^3 LayoutRight", in_columns(even, threads_of_block(False), 3) / 68**3, 150, 184),
    ]


def amd_counts() -> list[Count]:
    """Every instruction of the kernel counts once for each tile, the scalar ones too."""
    cases = (
        ("float32", "StandardNormal32, StoreAs<float>", 30),
        ("float16", "Normal32, StoreAs<Float16>", 34),
        ("bfloat16", "Normal32, StoreAs<BFloat16>", 34),
    )
    counts: list[Count] = []
    for architecture in ARCHITECTURES:
        kernels = amd_kernels_in(ROOT / "build-hip" / RANDOM, architecture)
        for dtype, name, target in cases:
            (code,) = (each.code for each in kernels if f"TileKernel<{name}" in each.name)
            if sum(each.startswith("global_store") for each in code) != 32:
                sys.exit(f"expected 32 stores in a row in {name}")
            counts.append(
                (
                    f"randn {dtype} on {architecture}",
                    len([each for each in code if each != "s_code_end"]) / 32,
                    target,
                    target,
                )
            )
    return counts


def dividing_kernels() -> list[str]:
    """Of those for copies and pointwise operations. A division is plainer in PTX than in SASS."""
    ptx = "".join(
        (OBJECTS / f"unity_{part}_apart_cxx.cxx.o.ptx").read_text() for part in ("loops", "ops")
    )
    bodies = re.findall(r"\.entry (\w*ElementKernel\w*)\((.*?)^}", ptx, re.DOTALL | re.MULTILINE)
    if not all(
        any(kind in name for name, _ in bodies) for kind in ("Assign", "Convert", "MapKernel")
    ):
        sys.exit("did not find the kernels for copies and pointwise operations")
    dividing = [name for name, body in bodies if re.search(r"\b(div|rem)\.[us]\d", body)]
    print(
        f"{len(dividing)} of {len(bodies)} kernels for copies and pointwise operations divide an index"
    )
    return dividing


def main(backend: str) -> None:
    faults = []
    for case, count, target, known in nvidia_counts() if backend == "cuda" else amd_counts():
        print(f"{case:36}{count:7.1f}  target {target:3}, {'met' if count <= target else 'missed'}")
        if count > known * TOLERANCE:
            faults.append(f"{case} took {known}, and now takes {count:.1f}")
    if backend == "cuda":
        faults += [f"a division in {name}" for name in dividing_kernels()]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main(sys.argv[1])

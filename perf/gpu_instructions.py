"""Counts the SASS instructions that are issued for each value, idle threads included, in what
`scripts/build cuda` left. Fails on a clear regression. perf/count-instructions runs it."""

import re
import sys
from collections import Counter
from pathlib import Path

from sass import Kernel, kernels_in

ROOT = Path(__file__).resolve().parents[1]
OBJECTS = ROOT / "build-cuda/src/CMakeFiles/kindling_core.dir/Unity"
WARP = 32
TILE = 1024
# Another release of nvcc may differ by this much.
TOLERANCE = 1.05

# A thread's columns: the number of each one's first value, and its count of values.
Thread = list[tuple[int, int]]


def the_kernel(kernels: list[Kernel], name: str) -> Kernel:
    found = [kernel for kernel in kernels if name in kernel.name]
    if len(found) != 1:
        sys.exit(f"expected one kernel {name}, found {len(found)}")
    return found[0]


def straight(kernel: Kernel, stores: int) -> float:
    """What one thread issues in a kernel that has no loop but those of Kokkos."""
    hot = [each for at, each in enumerate(kernel.code) if at not in kernel.cold]
    if sum("STG" in each for each in hot) != stores:
        sys.exit(f"expected {stores} stores in a row in {kernel.name}")
    return kernel.issued({}, 1)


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
    source = (ROOT / "src/random/xorshift64/columns.cpp").read_text()
    together = int(re.findall(r"short_rows_per_item = (\d+)", source)[0])
    groups = [min(together, 68 - first) for first in range(0, 68, together)]
    columns = [(446 + place, -(-(68 - place) // WARP)) for place in range(WARP)]
    if transposed:
        return [[strand] * rows for rows in groups for strand in columns for _ in range(68)]
    return [[strand] * rows for _ in range(68) for rows in groups for strand in columns]


def counts() -> list[tuple[str, float, float, float]]:
    """Each case, its count, its target, and the count that it is known to have."""
    random = kernels_in(OBJECTS / "unity_random_apart_cxx.cxx.o")
    repeat = the_kernel(kernels_in(OBJECTS / "unity_factories_apart_cxx.cxx.o"), "RepeatKernel")

    def tiles(transform: str, real: str) -> float:
        return straight(the_kernel(random, f"TileKernel<{transform}, StoreAs<{real}>"), 32) / 32

    even = the_kernel(random, "ColumnKernel<Normal32, StoreAs<float>, (Spacing)0")
    indexed = the_kernel(random, "ColumnKernel<Normal32, StoreInDType, (Spacing)1, false")
    randn = tiles("Normal32", "float")
    three = 3 * 10_000
    three_right = randn * (three - three % TILE) + in_columns(even, threads_of_run(three % TILE), 1)
    return [
        ("randn float32", randn, 39, 39),
        ("randn bfloat16", tiles("Normal32", "BFloat16"), 42, 42),
        ("randn float16", tiles("Normal32", "Float16"), 42, 42),
        ("rand float32", tiles("Uniform32", "float"), 22, 22),
        ("a constant, for 4 bytes", straight(repeat, 4) / 16, 10, 10),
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


def main() -> None:
    faults = []
    for case, count, target, known in counts():
        print(f"{case:36}{count:7.1f}  target {target:3}, {'met' if count <= target else 'missed'}")
        if count > known * TOLERANCE:
            faults.append(f"{case} took {known}, and now takes {count:.1f}")
    faults += [f"a division in {name}" for name in dividing_kernels()]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()

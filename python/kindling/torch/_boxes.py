"""Rectangular parts of a tensor, and which of them a rank holds."""

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch

from .._core import Error
from ._make import is_shareable

# The indices along each dimension.
Box = tuple[range, ...]
_STAGED_BYTES = 64 << 20


def whole(shape: Sequence[int]) -> Box:
    return tuple(range(size) for size in shape)


def overlap(first: Box, second: Box) -> Box:
    return tuple(
        range(max(a.start, b.start), min(a.stop, b.stop))
        for a, b in zip(first, second, strict=True)
    )


def without(box: Box, removed: Box) -> list[Box]:
    """Boxes that make up the rest."""
    common = overlap(box, removed)
    if not all(common):
        return [box]
    return [
        (*common[:d], side, *box[d + 1 :])
        for d in range(len(box))
        for side in (range(box[d].start, common[d].start), range(common[d].stop, box[d].stop))
        if side
    ]


def part(tensor: torch.Tensor, held: Box, wanted: Box) -> torch.Tensor:
    """The view of `wanted`, in a tensor that holds the box `held`."""
    return tensor[
        tuple(slice(w.start - h.start, w.stop - h.start) for h, w in zip(held, wanted, strict=True))
    ]


def _loops(sizes: Sequence[int], strides: Sequence[int]) -> list[tuple[int, int]]:
    """The fewest nested loops, as strides and counts, that reach the same addresses."""
    loops: list[tuple[int, int]] = []
    for stride, size in sorted(zip(strides, sizes, strict=True)):
        if loops and math.prod(loops[-1]) == stride:
            loops[-1] = (loops[-1][0], loops[-1][1] * size)
        elif size != 1:
            loops.append((stride, size))
    return loops


def box_of_view(view: torch.Tensor, base: torch.Tensor) -> Box | None:
    """The elements of a view of a contiguous tensor, if they are a box."""
    first = view.storage_offset()
    last = first + sum(
        (size - 1) * stride for size, stride in zip(view.shape, view.stride(), strict=True)
    )
    box = tuple(
        range(first // stride % size, last // stride % size + 1)
        for size, stride in zip(base.shape, base.stride(), strict=True)
    )
    is_same = _loops([len(side) for side in box], base.stride()) == _loops(
        view.shape, view.stride()
    )
    return box if is_same and view.dtype == base.dtype else None


def _chunk(runs: list[range], count: int, index: int) -> list[range]:
    """As torch.chunk would take it from the runs laid end to end."""
    size = -(-sum(map(len, runs)) // count)
    start, taken = index * size, []
    for run in runs:
        taken.append(run[max(start, 0) : max(start + size, 0)])
        start -= len(run)
    return [run for run in taken if run]


def _runs_of_shard(name: str, tensor: Any, coordinate: Sequence[int]) -> list[list[range]]:
    runs = [[side] for side in whole(tensor.shape)]
    for placement, count, index in zip(
        tensor.placements, tensor.device_mesh.shape, coordinate, strict=True
    ):
        kind = type(placement).__name__
        if kind == "Replicate":
            continue
        if kind not in ("Shard", "_StridedShard"):
            raise Error(
                f"{name} has the placement {placement!r}, whose values Kindling cannot tell"
            )
        along = runs[placement.dim]
        factor = int(getattr(placement, "split_factor", 1))
        # PyTorch's own operations disagree on where the remainder goes.
        if factor > 1 and sum(map(len, along)) % (factor * count):
            raise Error(
                f"{name} has the placement {placement!r}, which does not divide its size evenly"
            )
        runs[placement.dim] = [
            run
            for group in range(factor)
            for run in _chunk(_chunk(along, factor, group), count, index)
        ]
    return runs


def held_boxes(name: str, tensor: Any) -> list[tuple[Box, Box]]:
    """Each box of the whole that this rank holds, and where it lies in the local tensor."""
    if not hasattr(tensor, "placements"):
        if hasattr(tensor, "__tensor_flatten__") or tensor.layout != torch.strided:
            raise Error(f"{name} is neither a plain strided tensor nor a DTensor")
        return [(whole(tensor.shape), whole(tensor.shape))] if tensor.numel() else []
    coordinate = tensor.device_mesh.get_coordinate()
    if coordinate is None:
        return []
    runs = _runs_of_shard(name, tensor, coordinate)
    shape = tuple(sum(map(len, along)) for along in runs)
    if shape != local_of(tensor).shape:
        raise Error(
            f"{name} has a shard of size {local_of(tensor).shape}, where its placements give {shape}"
        )
    places = [
        [
            range(end - len(run), end)
            for run, end in zip(along, itertools.accumulate(map(len, along)), strict=True)
        ]
        for along in runs
    ]
    return [
        pair
        for pair in zip(itertools.product(*runs), itertools.product(*places), strict=True)
        if all(pair[0])
    ]


def local_of(tensor: Any) -> torch.Tensor:
    return tensor.detach().to_local() if hasattr(tensor, "placements") else tensor.detach()


def fill(view: torch.Tensor, box: Box, source: Callable[[torch.Tensor, list[int]], None]) -> None:
    """Has source(out, offset) write the box: in place, or through the host a few rows at a time."""
    offset = [side.start for side in box]
    if is_shareable(view):
        source(view, offset)
        return
    view = torch.atleast_1d(view)
    for rows in view.split(max(1, _STAGED_BYTES // view[0].nbytes)):
        staged = torch.empty(rows.shape if box else (), dtype=rows.dtype, device="cpu")
        source(staged, offset)
        rows.copy_(staged)
        offset[:1] = [start + len(rows) for start in offset[:1]]

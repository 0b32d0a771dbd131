"""Rectangular parts of a tensor, and which of them a rank holds."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch

from .._core import Error, Recipe

# The indices along each dimension.
Box = tuple[range, ...]
# Writes a box into host memory of its size.
Source = Callable[[torch.Tensor, Box], None]
_STAGED_BYTES = 16 << 20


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


def is_dense(tensor: torch.Tensor) -> bool:
    """Whether its elements have no gaps and do not overlap, in whatever order."""
    return tensor.is_contiguous() or _loops(tensor.shape, tensor.stride()) == [(1, tensor.numel())]


def is_row_major(shape: Sequence[int], strides: Sequence[int]) -> bool:
    """Gaps do not count."""
    steps = [stride for size, stride in zip(shape, strides, strict=True) if size > 1]
    return steps == sorted(steps, reverse=True)


def box_of_view(view: torch.Tensor, shape: Sequence[int], strides: Sequence[int]) -> Box | None:
    """The elements of a view of a dense tensor, if they are a box."""
    if view.shape == shape and view.stride() == strides:
        return whole(shape)
    first = int(view.storage_offset())
    last = first + sum(
        (size - 1) * stride for size, stride in zip(view.shape, view.stride(), strict=True)
    )
    box = tuple(
        range(first // stride % size, last // stride % size + 1) if size > 1 else range(1)
        for size, stride in zip(shape, strides, strict=True)
    )
    is_same = _loops([len(side) for side in box], strides) == _loops(view.shape, view.stride())
    return box if is_same else None


def dims_of_view(
    view: torch.Tensor, box: Box, strides: Sequence[int]
) -> tuple[int | None, ...] | None:
    """The box's dimension for each of the view's of several elements, unless it splits or joins any."""
    of_box = {(len(side), strides[d]): d for d, side in enumerate(box) if len(side) > 1}
    dims = tuple(of_box.get(each) for each in zip(view.shape, view.stride(), strict=True))
    return dims if set(dims) - {None} == set(of_box.values()) else None


def _chunk(runs: list[range], count: int, index: int) -> list[range]:
    """As torch.chunk would take it from the runs laid end to end."""
    size = -(-sum(map(len, runs)) // count)
    start, taken = index * size, []
    for run in runs:
        taken.append(run[max(start, 0) : max(start + size, 0)])
        start -= len(run)
    return [run for run in taken if run]


def _cuts_along(tensor: Any, dim: int) -> list[tuple[int, int]]:
    """The mesh dimensions that cut a tensor's, in their order, each with its split factor."""
    factors = {
        mesh_dim: int(getattr(placement, "split_factor", 1))
        for mesh_dim, placement in enumerate(tensor.placements)
        if getattr(placement, "dim", None) == dim
    }
    if set(factors.values()) <= {1}:
        stated = {each[0]: each[1] for each in getattr(tensor._spec, "shard_order", None) or ()}
        return [(mesh_dim, 1) for mesh_dim in stated.get(dim, factors)]
    # A split factor says how many parts later mesh dimensions have cut first, as under FSDP2.
    order: list[int] = []
    for mesh_dim in reversed(factors):
        parts = [
            1,
            *itertools.accumulate((tensor.device_mesh.shape[d] for d in order), int.__mul__),
        ]
        if factors[mesh_dim] not in parts:
            return list(factors.items())
        order.insert(parts.index(factors[mesh_dim]), mesh_dim)
    return [(mesh_dim, 1) for mesh_dim in order]


def _runs_of_shard(name: str, tensor: Any, coordinate: Sequence[int]) -> list[list[range]]:
    for placement in tensor.placements:
        if type(placement).__name__ not in ("Replicate", "Shard", "_StridedShard"):
            raise Error(
                f"{name} has the placement {placement!r}, whose values Kindling cannot tell"
            )
    runs = [[side] for side in whole(tensor.shape)]
    for dim in range(tensor.ndim):
        for mesh_dim, factor in _cuts_along(tensor, dim):
            count = tensor.device_mesh.shape[mesh_dim]
            # PyTorch's own operations disagree on where the remainder goes.
            if factor > 1 and sum(map(len, runs[dim])) % (factor * count):
                raise Error(
                    f"{name} has the placement {tensor.placements[mesh_dim]!r}, which does not divide its size evenly"
                )
            runs[dim] = [
                run
                for group in range(factor)
                for run in _chunk(_chunk(runs[dim], factor, group), count, coordinate[mesh_dim])
            ]
    return runs


def _held_boxes(name: str, tensor: Any, offset: Sequence[int]) -> list[tuple[Box, Box]]:
    """Each box of the whole that this rank holds, and where it lies in the local tensor."""
    if not hasattr(tensor, "placements"):
        if hasattr(tensor, "__tensor_flatten__") or tensor.layout != torch.strided:
            raise Error(f"{name} is neither a plain strided tensor nor a DTensor")
        starts = offset or [0] * tensor.ndim
        box = tuple(range(at, at + size) for at, size in zip(starts, tensor.shape, strict=True))
        return [(box, whole(tensor.shape))] if tensor.numel() else []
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
    """Even detach() may redistribute a DTensor."""
    local: torch.Tensor = getattr(tensor, "_local_tensor", tensor)
    return local.detach()


def parts_of(name: str, tensor: Any, offset: Sequence[int] = ()) -> list[tuple[Box, torch.Tensor]]:
    """Each box that this rank holds, with a view of its memory. A plain shard has an offset."""
    local = local_of(tensor)
    boxes = _held_boxes(name, tensor, offset)
    return [(box, part(local, whole(local.shape), place)) for box, place in boxes]


def is_shareable(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_cpu and not tensor.is_conj() and not tensor.is_neg())


def source_of(recipe: Recipe) -> Source:
    return lambda out, box: recipe.materialize_into(out, [side.start for side in box])


def pieces(view: torch.Tensor, box: Box, most: int) -> Iterator[tuple[torch.Tensor, Box]]:
    """Its parts of at most so many elements."""
    if view.numel() <= most:
        yield view, box
        return
    d = next(d for d, side in enumerate(box) if len(side) > 1)
    rows = max(1, most * len(box[d]) // view.numel())
    for first in range(0, len(box[d]), rows):
        side = box[d][first : first + rows]
        yield from pieces(view.narrow(d, first, len(side)), (*box[:d], side, *box[d + 1 :]), most)


class Staging:
    """Host buffers, used again and again, for values that cannot be made where they belong."""

    def __init__(self) -> None:
        self._free: list[torch.Tensor] = []

    def fill(self, view: torch.Tensor, box: Box, dtype: torch.dtype, source: Source) -> None:
        """The source writes that dtype: in place if it can, and otherwise piece by piece."""
        if view.dtype == dtype and is_shareable(view):
            source(view, box)
            return
        buffer = self._free.pop() if self._free else None
        size = min(_STAGED_BYTES, view.numel() * dtype.itemsize)
        if buffer is None or len(buffer) < size:
            buffer = torch.empty(size, dtype=torch.uint8, device="cpu", pin_memory=view.is_cuda)
        for piece, of_piece in pieces(view, box, _STAGED_BYTES // dtype.itemsize):
            staged = buffer[: piece.numel() * dtype.itemsize].view(dtype).view(piece.shape)
            source(staged, of_piece)
            piece.copy_(staged)
        self._free.append(buffer)

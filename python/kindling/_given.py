"""Tensors of values or memory that the caller gives."""

from typing import Any, Unpack

from . import _core, _foreign
from ._core import Error, Tensor
from ._options import Array, Size, TensorOptions


def tensor(data: Any, **options: Unpack[TensorOptions]) -> Tensor:
    """A copy of a number, of nested lists of numbers, or of an array."""
    if hasattr(data, "__dlpack__"):
        given = _foreign.values_of(data)
        options["dtype"] = options.get("dtype") or given.dtype
        return _core.copy_of(given, options)
    size: list[int] = []
    level = [data]
    while level and isinstance(level[0], list | tuple | range):
        size.append(len(level[0]))
        if len(size) > 32 or any(
            not hasattr(row, "__len__") or len(row) != size[-1] for row in level
        ):
            raise Error(f"tensor: expected lists of length {size[-1]} at dimension {len(size) - 1}")
        level = [item for row in level for item in row]
    return _core.from_numbers(level, size, options)


def empty_strided(size: Size, stride: Size, **options: Unpack[TensorOptions]) -> Tensor:
    """Values that are not specified, with these strides."""
    return _core.empty_strided(size, stride, options)


def from_dlpack(array: Array) -> Tensor:
    """A Tensor over the memory of a writable array or torch.Tensor on the host."""
    return array if isinstance(array, Tensor) else _foreign.to_share(array)

"""The factories' keywords, for type checkers."""

from collections.abc import Sequence
from typing import Any, SupportsIndex, TypedDict

Shape = Sequence[SupportsIndex]
Size = SupportsIndex | Shape
# Ours, PyTorch's, NumPy's, or a name.
Constant = Any
# A Tensor, a Recipe, or another library's array.
Array = Any
# Ours, or for kindling.torch also PyTorch's.
Generator = Any


class TensorOptions(TypedDict, total=False):
    dtype: Constant
    device: Constant
    requires_grad: bool
    pin_memory: bool


class LikeOptions(TensorOptions, total=False):
    layout: Constant
    memory_format: Constant


class Options(LikeOptions, total=False):
    out: Array


class RandomLikeOptions(LikeOptions, total=False):
    generator: Generator


class RandomOptions(Options, total=False):
    generator: Generator


class SizedOptions(Options, total=False):
    size: Shape


class SizedRandomOptions(RandomOptions, total=False):
    size: Shape

"""What an initialiser does to a box of a tensor, in a form that any shard can repeat."""

import dataclasses
from collections.abc import Callable
from typing import Any

import torch

from .. import _core
from .._core import Generator
from . import _boxes
from ._boxes import Box

# Does the step's work on a view of part of its box.
Work = Callable[[torch.Tensor, Box], None]


@dataclasses.dataclass
class Draw:
    """A factory's values for the whole tensor, of which the box is used."""

    box: Box
    factory: str
    arguments: tuple[Any, ...]

    def call_for(self, tensor: torch.Tensor) -> tuple[Any, tuple[Any, ...]]:
        """The factory's size, if it takes one, and its parameters."""
        shape = tuple(tensor.shape)
        return (None, shape) if self.factory == "eye" else ((shape,), self.arguments)

    def prepare(self, tensor: torch.Tensor, generator: Generator) -> Work:
        options = {"dtype": tensor.dtype}
        if self.factory not in ("zeros", "full", "eye"):
            options["generator"] = generator
        sizes, arguments = self.call_for(tensor)
        recipe = _core.make_recipe(self.factory, sizes, arguments, None, options)
        return lambda view, box: _boxes.fill(view, box, recipe.materialize_into)


@dataclasses.dataclass
class Copy:
    """Values that the module has computed, with the box's size."""

    box: Box
    values: torch.Tensor

    def prepare(self, tensor: torch.Tensor, generator: Generator) -> Work:
        def work(view: torch.Tensor, box: Box) -> None:
            view.copy_(_boxes.part(self.values, self.box, box))

        return work


@dataclasses.dataclass
class Whole:
    """orthogonal_, sparse_ or dirac_, for which each rank makes this one tensor whole."""

    box: Box
    function: str
    shape: tuple[int, ...]
    arguments: tuple[Any, ...]

    def prepare(self, tensor: torch.Tensor, generator: Generator) -> Work:
        # A fork, so that later steps do not depend on whether this rank has a part of the box.
        key = f"{self.function} {[(side.start, side.stop) for side in self.box]}"
        made: list[torch.Tensor] = []

        def work(view: torch.Tensor, box: Box) -> None:
            if not made:
                made.append(torch.empty(self.shape, dtype=tensor.dtype, device="cpu"))
                _core.initialise_whole(
                    self.function, _core.borrow(made[0], True), self.arguments, generator.fork(key)
                )
            view.copy_(_boxes.part(made[0].view([len(side) for side in self.box]), self.box, box))

        return work


@dataclasses.dataclass
class Arithmetic:
    """An exactly rounded operation with numbers, such as mul_(0.5)."""

    box: Box
    operation: Callable[..., Any]
    arguments: tuple[Any, ...]

    def prepare(self, tensor: torch.Tensor, generator: Generator) -> Work:
        def work(view: torch.Tensor, box: Box) -> None:
            self.operation(view, *self.arguments)

        return work


Step = Draw | Copy | Whole | Arithmetic

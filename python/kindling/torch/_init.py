"""Initialises a model by parameter name."""

from typing import Any, TypeVar

import torch

from .._core import Error, Generator
from . import _boxes, _rules, _slots
from ._slots import Slot
from ._steps import Step, Work

Model = TypeVar("Model", bound=torch.nn.Module)
Prepared = dict[Slot, list[tuple[_boxes.Box, Work]]]


def prepare(steps: dict[Slot, list[Step]], seed: int) -> Prepared:
    root, prepared = Generator(seed), {}
    for slot, own in steps.items():
        generator = root.fork(slot.name)
        try:
            prepared[slot] = [(step.box, step.prepare(slot.tensor, generator)) for step in own]
        except (Error, TypeError) as error:
            raise type(error)(f"{slot.name}: {error}") from None
    return prepared


def carry_out(prepared: Prepared) -> None:
    for slot in list(prepared):
        works = prepared.pop(slot)  # with any whole tensor that one of them keeps
        for held, memory in slot.parts():
            for box, work in works:
                common = _boxes.overlap(held, box)
                if all(common):
                    work(_boxes.part(memory, held, common), common)
        torch.autograd.graph.increment_version(slot.tensor)


def init_module(
    model: Model, seed: int, rules: _rules.Rules | None = None, *, device: Any = None
) -> Model:
    """Initialises every parameter from Generator(seed).fork(its name), and returns the model.

    A rank makes only its own shards, without communication, and they equal the unsharded model's.
    The distributions are those of each module's reset_parameters, then of the model's
    _init_weights, then of `rules`: {"*.bias": torch.nn.init.zeros_}. The first pattern that
    matches counts, and None keeps a tensor's values. Tensors on meta get memory on `device`, by
    default their mesh's or PyTorch's default one.
    """
    slots = _slots.slots_of(model)
    prepared = prepare(_rules.steps_of(model, slots, rules or {}), seed)
    _slots.allocate(list(prepared), device)
    carry_out(prepared)
    return model

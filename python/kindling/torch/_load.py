"""Reads a model's shards from a file."""

import os
from typing import Any

import torch

from .. import _core, _files
from .._core import Error
from . import _boxes, _init, _rules, _slots


def _read(path: _files.Path, name: str, slot: _slots.Slot) -> None:
    def source(out: torch.Tensor, offset: list[int]) -> None:
        _core.read_into(path, name, _core.borrow(out, True), offset)

    for box, memory in slot.parts():
        _boxes.fill(memory, box, source)
    torch.autograd.graph.increment_version(slot.tensor)


def load_into(
    model: _init.Model, path: _files.Path, *, strict: bool = True, device: Any = None
) -> _init.Model:
    """Reads this rank's shards of the model's state_dict from an HDF5 file, and returns the model.

    A dataset has its parameter's name, or any of them if it is tied, and is converted to its
    dtype. Without `strict`, what the file lacks keeps its values. Tensors on meta get memory as in
    init_module, and buffers on meta that no state_dict has get their module's values.
    """
    slots = _slots.slots_of(model)
    stored = _files.describe(path, [name for slot in slots for name in slot.names])
    sources, unstored = {}, []
    for slot in slots:
        name = next((name for name in slot.names if name in stored), None)
        if name is None:
            if slot.is_persistent and (strict or slot.tensor.is_meta):
                raise KeyError(f"{os.fspath(path)} has no dataset {slot.name!r}")
            unstored += [slot] if slot.tensor.is_meta else []
        elif stored[name].shape != slot.tensor.shape or stored[name].layout != _core.layout.strided:
            raise Error(
                f"{name} is {stored[name].layout.name} of size {stored[name].shape} in {os.fspath(path)}, but has size {tuple(slot.tensor.shape)} in the model"
            )
        else:
            sources[slot] = name
    computed = _init.prepare(_rules.steps_of(model, slots, {}, unstored), 0) if unstored else {}
    _slots.allocate([*sources, *computed], device)
    _init.carry_out(computed)
    for slot, name in sources.items():
        _read(path, name, slot)
    return model

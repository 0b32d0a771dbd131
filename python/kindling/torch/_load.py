"""Reads a model's shards from a file."""

import functools
import os
from typing import Any

import torch

from .. import _core, _files
from .._core import Error
from . import _boxes, _init, _slots, _starts
from ._slots import Slot


def _datasets_in(path: _files.Path, is_parallel: bool, prefix: str) -> dict[str, str]:
    """By the names that they would have in a model without wrappers."""
    stored = _files.names_in(path)
    names = [_slots.plain_name(name) for name in stored]
    if is_parallel and all(name.startswith("module.") for name in names):
        names = [name.removeprefix("module.") for name in names]
    return {name: own for name, own in zip(names, stored, strict=True) if name.startswith(prefix)}


def _with_extra_state(model: torch.nn.Module, prefix: str) -> dict[str, torch.nn.Module]:
    return {
        f"{path}_extra_state": module
        for path, module in _slots.modules_of(model, prefix)
        if type(module).set_extra_state is not torch.nn.Module.set_extra_state
    }


def _listed(names: list[str]) -> str:
    return ", ".join(map(repr, names[:5])) + (f" and {len(names) - 5} more" * (len(names) > 5))


def _may_be_unwritten(slots: list[Slot]) -> bool:
    """to_empty leaves real tensors, but none that anything has written to."""
    parameters = [slot.tensor for slot in slots if slot.is_parameter]
    return bool(parameters) and not any(t.is_inference() or t._version for t in parameters)


def _read(path: _files.Path, name: str, out: torch.Tensor, box: _boxes.Box) -> None:
    _core.read_into(path, name, _core.borrow(out, True), [side.start for side in box])


def load_into(
    model: _init.Model,
    path: _files.Path,
    *,
    strict: bool = True,
    device: Any = None,
    prefix: str = "",
    shards: _slots.Shards | None = None,
    rules: _starts.Rules | None = None,
    seed: int = 0,
) -> _init.Model:
    """Reads this rank's shards of the model's state_dict from an HDF5 file, and returns the model.

    A dataset has its tensor's name, or any of them if it is tied, and is converted to its dtype.
    With `strict`, the file must have just those names under the prefix. Without it, what the file
    lacks keeps its values. Buffers and attributes that no state_dict has, and that have no values
    yet, start as in init_module, whose other arguments these are.
    """
    inner, prefix = _slots.unwrapped(model), _slots.dotted(prefix)
    slots = _slots.slots_of(inner, prefix, shards)
    is_parallel = any(
        isinstance(m, torch.nn.parallel.DistributedDataParallel) for m in model.modules()
    )
    datasets = _datasets_in(path, is_parallel, prefix)
    extras = _with_extra_state(inner, prefix)
    sources = {
        slot: datasets[name]
        for slot in slots
        for name in slot.stored_names[::-1]
        if name in datasets
    }
    stored = _files.describe(path, list(sources.values()))
    for slot, name in sources.items():
        if stored[name].shape != slot.shape or stored[name].layout != _core.layout.strided:
            raise Error(
                f"{name} is {stored[name].layout.name} of size {stored[name].shape} in "
                f"{os.fspath(path)}, but has size {slot.shape} in the model"
            )
    missing = [
        slot.name
        for slot in slots
        if slot.stored_names and slot not in sources and (strict or slot.tensor.is_meta)
    ]
    if missing := missing + [name for name in extras if strict and name not in datasets]:
        raise KeyError(f"{os.fspath(path)} has no dataset {_listed(missing)}")
    expected = {*extras, *(name for slot in slots for name in slot.stored_names)}
    if strict and (unexpected := [name for name in datasets if name not in expected]):
        raise KeyError(f"{os.fspath(path)} also has {_listed(unexpected)}, which the model lacks")

    is_blank = _may_be_unwritten(slots)
    unstored = [
        slot for slot in slots if not slot.stored_names and (is_blank or slot.tensor.is_meta)
    ]
    starts = _starts.starts_of(inner, slots, seed, rules, prefix, unstored)
    _init.check_draws(starts)
    _slots.allocate([*sources, *starts], device)
    staging = _boxes.Staging()
    with torch.no_grad():
        _init.carry_out(starts, seed, staging)
        for slot, name in sources.items():
            for box, memory in slot.parts():
                staging.fill(memory, box, memory.dtype, functools.partial(_read, path, name))
            _init.note_written(slot)
    for name in extras.keys() & datasets.keys():
        extras[name].set_extra_state(torch.from_dlpack(_files.read(path, datasets[name])))
    return model

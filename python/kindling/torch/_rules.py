"""Finds each tensor's steps, from its module's own initialiser or the caller's rule."""

import fnmatch
import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch

from .._core import Error
from . import _boxes
from ._recorder import Record, Recorder
from ._slots import Slot
from ._steps import Arithmetic, Copy, Step

Rule = Callable[[torch.Tensor], object] | None
Rules = Mapping[str, Rule]
Initialiser = tuple[torch.nn.Module, Callable[[], object]]


def _constructors(module: torch.nn.Module) -> Iterator[Initialiser]:
    """Children come first, as they do when a model is built."""
    for child in module.children():
        yield from _constructors(child)
    for name in ("reset_parameters", "_reset_parameters"):
        if callable(getattr(type(module), name, None)):
            yield module, getattr(module, name)
            break


def _model_hooks(module: torch.nn.Module, hook: Any = None) -> Iterator[Initialiser]:
    """The _init_weights(module) of Hugging Face's models and their like, which runs afterwards."""
    own = module._init_weights if hasattr(type(module), "_init_weights") else None
    if own is not None and inspect.signature(own).parameters:
        hook, own = own, None
    for child in module.children():
        yield from _model_hooks(child, hook)
    if hook is not None:
        yield module, functools.partial(hook, module)
    if own is not None:
        yield module, own


def _chosen_rules(slots: list[Slot], rules: Rules) -> dict[Slot, Rule]:
    chosen: dict[Slot, Rule] = {}
    for pattern, rule in rules.items():
        if rule is not None and not callable(rule):
            raise TypeError(
                f"the rule for {pattern!r} must be callable or None, not {type(rule).__name__}"
            )
        matching = [
            slot for slot in slots if any(fnmatch.fnmatchcase(name, pattern) for name in slot.names)
        ]
        if not matching:
            raise Error(f"the rule for {pattern!r} matches no parameter or buffer")
        for slot in matching:
            chosen.setdefault(slot, rule)
    return chosen


def _take_back(slot: Slot, record: Record) -> None:
    """Puts the real tensor back, and notes what an initialiser may have assigned in its place."""
    for home, key in slot.homes:
        found, home[key] = home.get(key), slot.tensor
        if found is record.stand_in:
            continue
        if (
            isinstance(found, torch.Tensor)
            and not found.is_meta
            and found.shape == slot.tensor.shape
        ):
            record.add(Copy(_boxes.whole(found.shape), found.detach()))
        else:
            record.fault = "it replaces the tensor"


def _watch(model: torch.nn.Module, records: dict[Slot, Record], chosen: dict[Slot, Rule]) -> None:
    recorder = Recorder(list(records.values()))
    by_stand_in = {id(record.stand_in): record for record in records.values()}
    try:
        for slot, record in records.items():
            for home, key in slot.homes:
                home[key] = record.stand_in
        for module, initialiser in (*_constructors(model), *_model_hooks(model)):
            try:
                recorder.watch(initialiser)
            except Exception as error:
                for tensor in (*module.parameters(), *module.buffers()):
                    if id(tensor) in by_stand_in:
                        by_stand_in[id(tensor)].fault = f"in {type(module).__name__}, {error}"
    finally:
        for slot, record in records.items():
            _take_back(slot, record)
    for slot, rule in chosen.items():
        if rule is not None:
            record = records[slot]
            changes = record.changes
            recorder.watch(functools.partial(rule, record.stand_in))
            if record.stand_in.numel() and record.changes == changes:
                raise Error(f"the rule for {slot.name} does not change its tensor in place")


def _stand_in_for(slot: Slot) -> torch.Tensor:
    blank = torch.empty(slot.tensor.shape, dtype=slot.tensor.dtype, device="meta")
    return torch.nn.Parameter(blank, slot.tensor.requires_grad) if slot.is_parameter else blank


def _covers(steps: list[Step], box: _boxes.Box) -> bool:
    """Whether each element is written before any arithmetic reads it."""
    unwritten = [box]
    for step in steps:
        if isinstance(step, Arithmetic) and any(
            all(_boxes.overlap(each, step.box)) for each in unwritten
        ):
            return False
        unwritten = [rest for each in unwritten for rest in _boxes.without(each, step.box)]
    return not unwritten


def steps_of(
    model: torch.nn.Module, slots: list[Slot], rules: Rules, wanted: list[Slot] | None = None
) -> dict[Slot, list[Step]]:
    """Of the wanted tensors, by default all, but for those that keep their values."""
    chosen = _chosen_rules(slots, rules)
    records = {slot: Record(_stand_in_for(slot)) for slot in slots}
    with ThreadPoolExecutor(1) as thread:
        thread.submit(_watch, model, records, chosen).result()

    found: dict[Slot, list[Step]] = {}
    faults = []
    for slot in slots if wanted is None else wanted:
        record = records[slot]
        keeps = (
            chosen[slot] is None
            if slot in chosen
            else not (slot.is_parameter or record.steps or record.fault)
        )
        if slot.tensor.numel() == 0:
            found[slot] = []
        elif keeps and slot.tensor.is_meta:
            faults.append(f"{slot.name}: it is on meta, and nothing initialises it")
        elif keeps:
            continue
        elif record.fault or not _covers(record.steps, _boxes.whole(slot.tensor.shape)):
            faults.append(f"{slot.name}: {record.fault or 'nothing initialises all of it'}")
        else:
            found[slot] = record.steps
    if faults:
        more = [f"and {len(faults) - 5} more"] if len(faults) > 5 else []
        raise Error(
            "\n  ".join(
                [
                    "these need one of init_module's rules, such as torch.nn.init.zeros_:",
                    *faults[:5],
                    *more,
                ]
            )
        )
    return found

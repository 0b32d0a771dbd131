"""Initialises a model by parameter name."""

from typing import Any, TypeVar

import torch

from .._core import Error, Generator
from . import _boxes, _deferred, _slots, _starts
from ._slots import Shards, Slot
from ._starts import Rules, Start
from ._steps import Draw, Replay

Model = TypeVar("Model", bound=torch.nn.Module)


def check_draws(starts: dict[Slot, Start]) -> None:
    """A draw that suited the recorded dtype may not suit the model's."""
    for slot, start in starts.items():
        try:
            for values, step in start.values.ancestry():
                if isinstance(step, Draw):
                    step.recipe(values)
        except (Error, TypeError) as error:
            raise type(error)(f"{slot.name}: {error}") from None


def note_written(slot: Slot) -> None:
    torch.autograd.graph.increment_version(slot.tensor)
    for place in slot.places:
        _deferred.add_table(place.module).is_started = True


def carry_out(starts: dict[Slot, Start], seed: int, staging: _boxes.Staging) -> None:
    for slot, start in starts.items():
        parts = slot.parts()
        replay = Replay(seed, start.paths, staging)
        if parts:
            replay.run_operations(start.values)
        for box, memory in parts:
            replay.write(start.values, memory, box)
        note_written(slot)


def _starts_in(
    model: torch.nn.Module, seed: int, rules: Rules | None, prefix: str, shards: Shards | None
) -> tuple[list[Slot], dict[Slot, Start]]:
    model, prefix = _slots.unwrapped(model), _slots.dotted(prefix)
    slots = _slots.slots_of(model, prefix, shards)
    starts = _starts.starts_of(model, slots, Generator(seed).initial_seed(), rules, prefix)
    check_draws(starts)
    return slots, starts


def init_module(
    model: Model,
    seed: int,
    rules: Rules | None = None,
    *,
    device: Any = None,
    prefix: str = "",
    shards: Shards | None = None,
) -> Model:
    """Repeats what the model's constructor did, on this rank's shards, and returns the model.

    Each tensor draws from Generator(seed).fork(its name), so the shards equal the unsharded model's,
    and no message is sent. Build the model under kt.deferred(), unless it is made of PyTorch's own
    classes or has a `config` to be built from again.

    `rules` come after the constructor: {"*.bias": torch.nn.init.zeros_}. The first pattern that
    matches counts, and None keeps a tensor's values. `prefix` is the model's path in a larger one.
    `shards` gives the (offset, whole shape) of each plain tensor that is a shard, by its name.
    Tensors on meta get memory on `device`, by default their mesh's or PyTorch's default one.
    """
    _, starts = _starts_in(model, seed, rules, prefix, shards)
    _slots.allocate(list(starts), device)
    with torch.no_grad():
        carry_out(starts, seed, _boxes.Staging())
    return model


class Plan(dict[str, str]):
    """Each tensor's distribution in words, by its name. It prints as a table."""

    def __str__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(f"{name:{width}}  {text}" for name, text in self.items())


def init_plan(
    model: torch.nn.Module,
    seed: int = 0,
    rules: Rules | None = None,
    *,
    prefix: str = "",
    shards: Shards | None = None,
) -> Plan:
    """What init_module would do with the same arguments. It changes nothing."""
    slots, starts = _starts_in(model, seed, rules, prefix, shards)
    plan = Plan()
    for slot in slots:
        plan[slot.name] = str(starts[slot].values) if slot in starts else "keeps its values"
        plan.update(dict.fromkeys(slot.names[1:], f"tied to {slot.name}"))
    return plan

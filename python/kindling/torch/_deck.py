"""Writes the deck whose file has init_module's values."""

import json
import pathlib
from typing import Any

import torch

from .. import _core, _files
from .._core import Error
from . import _init, _rules, _slots
from ._steps import Draw


def _table(keys: dict[str, Any]) -> str:
    """JSON's texts, finite numbers and lists are TOML's too."""
    spelt = {
        key: repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
        for key, value in keys.items()
    }
    return "\n[[tensor]]\n" + "".join(f"{key} = {value}\n" for key, value in spelt.items())


def write_deck(
    model: torch.nn.Module,
    path: _files.Path,
    seed: int,
    rules: _rules.Rules | None = None,
    *,
    force: bool = False,
) -> None:
    """Writes a deck of the model's state_dict, whose file has init_module(model, seed, rules)'s values.

    The model may be on meta, and is not changed. Each tensor must be one factory's values.
    """
    slots = _slots.slots_of(model)
    stored = [slot for slot in slots if slot.is_persistent]
    steps = _rules.steps_of(model, slots, rules or {}, stored)
    _init.prepare(steps, seed)
    parameters_of = _core.catalog()
    text = f'seed = "{_core.Generator(seed).initial_seed()}"\n'
    for slot, own in steps.items():
        step = own[0] if own else Draw((), "zeros", ())
        if len(own) > 1 or not isinstance(step, Draw):
            raise Error(
                f"{slot.name} is not one factory's values, as a deck's tensors are; give it a rule"
            )
        if any(character in name for name in slot.names for character in "{}"):
            raise Error(f"{slot.name} has braces, which in a deck make a range")
        sizes, arguments = step.call_for(slot.tensor)
        keys = {"name": slot.name, "factory": step.factory}
        keys |= zip(parameters_of[step.factory], arguments, strict=True)
        keys |= {"size": sizes[0]} if sizes else {}
        text += _table(keys | {"dtype": str(slot.tensor.dtype).removeprefix("torch.")})
        text += "".join(_table({"name": name, "alias": slot.name}) for name in slot.names[1:])
    with pathlib.Path(path).open("w" if force else "x", encoding="utf-8") as file:
        file.write(text)

"""Writes the deck whose file has init_module's values."""

import json
import pathlib
from typing import Any

import torch

from .. import _core, _files
from .._core import Error
from . import _boxes, _init, _slots, _starts
from ._steps import Draw, Replay, Values


def _table(keys: dict[str, Any]) -> str:
    """JSON's texts, finite numbers and lists are TOML's too."""
    spelt = {
        key: repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
        for key, value in keys.items()
    }
    return "\n[[tensor]]\n" + "".join(f"{key} = {value}\n" for key, value in spelt.items())


def _keys_of_constant(values: Values) -> dict[str, Any] | None:
    """Of one number, or of integers that count up."""
    tensor = torch.empty(values.shape, dtype=values.dtype, device="cpu")
    Replay(0, {}, _boxes.Staging()).write(values, tensor, values.box)
    flat = tensor.flatten()
    first = flat[0].item() if len(flat) else 0
    if isinstance(first, complex):
        return None
    if (flat == first).all():
        return {"factory": "full", "fill_value": first}
    if type(first) is int and torch.equal(
        flat, torch.arange(first, first + len(flat), device="cpu")
    ):
        return {"factory": "arange", "start": first, "end": first + len(flat)}
    return None


def _keys_of(values: Values) -> dict[str, Any] | None:
    """Those of the one factory that gives these values, if there is one."""
    match values.steps:
        case [Draw(box=values.box) as draw]:
            _, arguments = draw.call_for(values.shape)
            names = _core.catalog()[draw.factory]
            return {"factory": draw.factory, **dict(zip(names, arguments, strict=True))}
        case [
            Draw(box=values.box, factory="normal", arguments=(mean, std)),
            Draw(box=(rows, *rest), factory="zeros")
            | Draw(box=(rows, *rest), factory="full", arguments=(0,)),
        ] if len(rows) == 1 and rest == [*values.box[1:]]:
            return {"factory": "embedding", "mean": mean, "std": std, "padding_idx": rows.start}
    return None if values.is_random else _keys_of_constant(values)


def write_deck(
    model: torch.nn.Module,
    path: _files.Path,
    seed: int,
    rules: _starts.Rules | None = None,
    *,
    force: bool = False,
) -> None:
    """Writes a deck of the model's state_dict, whose file has init_module(model, seed, rules)'s values.

    The model may be on meta, and is not changed. Each tensor must be one factory's values.
    """
    model, seed = _slots.unwrapped(model), _core.Generator(seed).initial_seed()
    slots = _slots.slots_of(model)
    stored = [slot for slot in slots if slot.stored_names]
    starts = _starts.starts_of(model, slots, seed, rules, wanted=stored)
    _init.check_draws(starts)
    text = f'seed = "{seed}"\n'
    for slot in stored:
        values = starts[slot].values if slot in starts else Values.of(slot.tensor.detach())
        streams = [stream for _, stream in values.streams()]
        keys = _keys_of(values)
        if keys is None or any(stream.seed is not None or stream.call for stream in streams):
            raise Error(
                f"{slot.name} is not one factory's values, as a deck's tensors are, but {values}; give it a rule"
            )
        name, *aliases = slot.stored_names
        for stream in streams:
            fork = Replay(seed, starts[slot].paths, _boxes.Staging()).name_of(stream)
            keys |= {} if fork == name else {"stream": fork}
        if any(character in each for each in slot.names for character in "{}"):
            raise Error(f"{slot.name} has braces, which in a deck make a range")
        keys |= {} if keys["factory"] == "eye" else {"size": values.shape}
        text += _table({"name": name, **keys, "dtype": str(values.dtype).removeprefix("torch.")})
        text += "".join(_table({"name": alias, "alias": name}) for alias in aliases)
    with pathlib.Path(path).open("w" if force else "x", encoding="utf-8") as file:
        file.write(text)

"""A model's parameters, buffers and tensor attributes, each once, however many names it has."""

import dataclasses
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from .. import _core
from .._core import Error
from . import _boxes

# The attribute in which a module keeps its records.
TABLE = "_kindling_table"
# What torch.compile and activation checkpointing put into names.
_WRAPPERS = re.compile(r"(?<![^.])(_orig_mod|_checkpoint_wrapped_module)\.")
_OF_EVERY_MODULE = {*vars(torch.nn.Module()), TABLE}

# By a plain tensor's name: its offset in the whole of which it is a shard, and that one's shape.
Shards = Mapping[str, tuple[Sequence[int], Sequence[int]]]


def plain_name(name: str) -> str:
    return _WRAPPERS.sub("", name)


class Place(NamedTuple):
    """Where a module holds a tensor: as holder[index]."""

    module: torch.nn.Module
    key: str
    holder: Any
    index: Any

    @property
    def tensor(self) -> Any:
        return self.holder[self.index]

    @property
    def is_parameter(self) -> bool:
        return self.holder is self.module._parameters

    @property
    def is_attribute(self) -> bool:
        return not self.is_parameter and self.holder is not self.module._buffers


def places_in(module: torch.nn.Module) -> Iterator[Place]:
    """Its parameters and buffers, then its tensor attributes and those in its lists and dicts."""
    for holder in (module._parameters, module._buffers):
        yield from (Place(module, k, holder, k) for k, each in holder.items() if each is not None)
    attributes = vars(module)
    for key in sorted(attributes.keys() - _OF_EVERY_MODULE):
        value = attributes[key]
        found = [Place(module, key, attributes, key)]
        if type(value) in (list, tuple, dict):
            indices = value if isinstance(value, dict) else range(len(value))
            found = [Place(module, f"{key}.{index}", value, index) for index in indices]
        for place in found:
            kind = type(place.tensor)
            if issubclass(kind, torch.Tensor) and not issubclass(kind, torch.nn.Parameter):
                yield place


def modules_of(model: torch.nn.Module, prefix: str = "") -> Iterator[tuple[str, torch.nn.Module]]:
    """Each under every path that it has, which ends in a dot unless it is empty."""
    for path, module in model.named_modules(remove_duplicate=False):
        yield prefix + plain_name(f"{path}." if path else ""), module


@dataclasses.dataclass(eq=False)
class Slot:
    tensor: Any
    names: list[str] = dataclasses.field(default_factory=list)
    places: list[Place] = dataclasses.field(default_factory=list)
    # Of a plain tensor that is a shard.
    offset: Sequence[int] = ()
    whole_shape: Sequence[int] | None = None

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape if self.whole_shape is None else self.whole_shape)

    @property
    def is_parameter(self) -> bool:
        return any(place.is_parameter for place in self.places)

    @property
    def stored_names(self) -> list[str]:
        """Those under which a state_dict has it."""
        return [
            name
            for name, place in zip(self.names, self.places, strict=True)
            if not place.is_attribute and place.key not in place.module._non_persistent_buffers_set
        ]

    def parts(self) -> list[tuple[_boxes.Box, torch.Tensor]]:
        return _boxes.parts_of(self.name, self.tensor, self.offset)

    def become(self, new: torch.Tensor) -> None:
        """Where it can, it stays the object that FSDP2 or an optimiser already holds."""
        if not hasattr(self.tensor, "placements"):
            torch._C._swap_tensor_impl(self.tensor, new)  # which minds no views or weak references
            return
        new.__dict__.update(self.tensor.__dict__)
        try:
            torch.utils.swap_tensors(self.tensor, new)
        except RuntimeError:
            self.tensor = new
            for place in self.places:
                place.holder[place.index] = new


def unwrapped(model: torch.nn.Module) -> torch.nn.Module:
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"expected a torch.nn.Module, not {type(model).__name__}")
    model = model._modules.get("_orig_mod", model)
    if isinstance(model, torch.nn.parallel.DistributedDataParallel):
        return unwrapped(model.module)
    return model


def dotted(prefix: str) -> str:
    return prefix if not prefix or prefix.endswith(".") else prefix + "."


def _place_shards(slots: list[Slot], shards: Shards) -> None:
    by_name = {name: slot for slot in slots for name in slot.names}
    for name, (offset, shape) in shards.items():
        if name not in by_name or hasattr(by_name[name].tensor, "placements"):
            raise Error(f"shards: {name!r} is no plain parameter or buffer of the model")
        slot = by_name[name]
        own = tuple(slot.tensor.shape)
        if not len(offset) == len(shape) == len(own) or not all(
            0 <= start <= whole - size
            for start, size, whole in zip(offset, own, shape, strict=True)
        ):
            raise Error(f"shards: {name} of size {own} does not lie at {offset} in {shape}")
        slot.offset, slot.whole_shape = offset, shape


def slots_of(model: torch.nn.Module, prefix: str = "", shards: Shards | None = None) -> list[Slot]:
    """Refuses whatever could not be filled rightly, before anything is."""
    slots: dict[int, Slot] = {}
    for path, module in modules_of(model, prefix):
        kinds = {kind.__name__ for kind in type(module).__mro__}
        if "FullyShardedDataParallel" in kinds:
            raise Error("FullyShardedDataParallel hides its parameters' shapes; use fully_shard")
        if "FSDPModule" in kinds:
            module.reshard()  # or it may show gathered copies, which it will discard
        recorded = getattr(vars(module).get(TABLE), "records", ())
        for place in places_in(module):
            if place.is_attribute and not place.tensor.is_meta and place.key not in recorded:
                continue
            slot = slots.setdefault(id(place.tensor), Slot(place.tensor))
            slot.names.append(path + place.key)
            slot.places.append(place)
    for slot in slots.values():
        if torch.nn.parameter.is_lazy(slot.tensor):
            raise Error(f"{slot.name} has no size yet; run its lazy module once")
    _place_shards(list(slots.values()), shards or {})
    return list(slots.values())


def allocate(slots: list[Slot], device: Any) -> None:
    """Gives memory to those on meta. Unlike Module.to_empty, it keeps tied tensors tied."""
    for slot in slots:
        slot.parts()
    if device is None:
        meshes = [slot.tensor.device_mesh for slot in slots if hasattr(slot.tensor, "device_mesh")]
        device = meshes[0].device_type if meshes else torch.get_default_device()
    place = "cpu" if torch.device(device).type == "meta" else device
    for slot in (slot for slot in slots if slot.tensor.is_meta):
        old = slot.tensor
        new = torch.empty_like(_boxes.local_of(old), device=place)
        if new.is_cpu:
            _core.ask_for_huge_pages(new.data_ptr(), new.nbytes)
        if hasattr(old, "placements"):
            new = type(old)(new, old._spec, requires_grad=False)
        slot.become(new.requires_grad_(old.requires_grad))

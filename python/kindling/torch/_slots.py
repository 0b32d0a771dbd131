"""A model's parameters and buffers, each once, however many names it has."""

import dataclasses
import re
from collections.abc import Iterator
from typing import Any

import torch

from .. import _core
from .._core import Error
from . import _boxes

# What torch.compile and activation checkpointing put into names.
_WRAPPERS = re.compile(r"(?<![^.])(_orig_mod|_checkpoint_wrapped_module)\.")


@dataclasses.dataclass(eq=False)
class Slot:
    tensor: Any
    is_parameter: bool = False
    is_persistent: bool = False
    # The first one names its stream.
    names: list[str] = dataclasses.field(default_factory=list)
    # Each module's dictionary that holds it, and its key there.
    homes: list[tuple[dict[str, Any], str]] = dataclasses.field(default_factory=list)

    @property
    def name(self) -> str:
        return self.names[0]

    def parts(self) -> Iterator[tuple[_boxes.Box, torch.Tensor]]:
        """Each box that this rank holds, with a view of its memory."""
        local = _boxes.local_of(self.tensor)
        for box, place in _boxes.held_boxes(self.name, self.tensor):
            yield box, _boxes.part(local, _boxes.whole(local.shape), place)

    def become(self, new: torch.Tensor) -> None:
        """Where it can, it stays the object that FSDP2 or an optimiser already holds."""
        try:
            torch.utils.swap_tensors(self.tensor, new)
        except RuntimeError:  # it has views or weak references, as an LSTM's weights do
            self.tensor = new
            for home, key in self.homes:
                home[key] = new


def slots_of(model: torch.nn.Module) -> list[Slot]:
    """Refuses whatever could not be filled rightly, before anything is."""
    if not isinstance(model, torch.nn.Module):
        raise TypeError(f"expected a torch.nn.Module, not {type(model).__name__}")
    if isinstance(model, torch.nn.parallel.DistributedDataParallel):
        model = model.module
    slots: dict[int, Slot] = {}
    for prefix, module in model.named_modules(remove_duplicate=False):
        kinds = {kind.__name__ for kind in type(module).__mro__}
        if "FullyShardedDataParallel" in kinds:
            raise Error("FullyShardedDataParallel hides its parameters' shapes; use fully_shard")
        if "FSDPModule" in kinds:
            module.reshard()  # or it may show gathered copies, which it will discard
        for home in (module._parameters, module._buffers):
            for key, tensor in home.items():
                if tensor is None:
                    continue
                slot = slots.setdefault(id(tensor), Slot(tensor))
                slot.is_parameter |= home is module._parameters
                slot.is_persistent |= key not in module._non_persistent_buffers_set
                slot.names.append(_WRAPPERS.sub("", f"{prefix}.{key}".lstrip(".")))
                slot.homes.append((home, key))
    for slot in slots.values():
        if torch.nn.parameter.is_lazy(slot.tensor):
            raise Error(f"{slot.name} has no size yet; run its lazy module once")
    return list(slots.values())


def allocate(slots: list[Slot], device: Any) -> None:
    """Gives memory to those on meta. Unlike Module.to_empty, it keeps tied tensors tied."""
    for slot in slots:
        _boxes.held_boxes(slot.name, slot.tensor)
    usual = torch.get_default_device()
    for slot in (slot for slot in slots if slot.tensor.is_meta):
        old = slot.tensor
        own = old.device_mesh.device_type if hasattr(old, "device_mesh") else usual
        place = torch.device(own if device is None else device)
        new = torch.empty_like(old.detach(), device="cpu" if place.type == "meta" else place)
        local = _boxes.local_of(new)
        if local.is_cpu:
            _core.ask_for_huge_pages(local.data_ptr(), local.nbytes)
        if isinstance(old, torch.nn.Parameter):
            new = torch.nn.Parameter(new, old.requires_grad)
        new.__dict__.update(old.__dict__)
        slot.become(new)

"""Finds how each tensor starts: from its record, from a twin of its module, or from a rule."""

import copy
import dataclasses
import fnmatch
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import torch
from torch import nn

from .._core import Error
from . import _deferred, _recorder, _slots
from ._deferred import Record, Table
from ._recording import OtherDraws, recording
from ._slots import Slot
from ._steps import Given, Values

Rule = Callable[[torch.Tensor], object] | None
Rules = Mapping[str, Rule]

_UPGRADE = (
    'Build the model under `with kt.deferred():`, in place of torch.device("meta"), and call its '
    "initialisers there too; or give these tensors rules."
)


@dataclasses.dataclass
class Start:
    values: Values
    # The prefix of each recorded model's names.
    paths: Mapping[object, str]


class _UnknownStart(Exception):
    """Says why a tensor's start is not known."""


def _own_class(module: nn.Module) -> type:
    """Without the class that FSDP2 derives from it."""
    return next(
        kind
        for kind in type(module).__mro__
        if "FSDPModule" not in (base.__name__ for base in kind.__mro__)
    )


def _is_pytorchs(module: nn.Module) -> bool:
    kinds = {_own_class(each) for each in module.modules()}
    return all(
        kind.__module__.startswith("torch.nn.modules.") or kind.__name__ == "CheckpointWrapper"
        for kind in kinds
    )


def _has_configuration(module: nn.Module) -> bool:
    """Whether `config` is all that its constructor was told."""
    kind = _own_class(module)
    if "config" not in vars(module) or kind.__module__.startswith("torch."):
        return False
    names = list(inspect.signature(kind.__init__).parameters)[1:]  # type: ignore[misc]
    return names == ["config"] or (
        names[:1] == ["config"] and kind.__module__.startswith("transformers.")
    )


def _reset_twin(
    module: nn.Module, twins: dict[int, nn.Module], copied: dict[int, int]
) -> nn.Module:
    """A module of PyTorch's with new tensors, after the calls with which its constructor ends."""
    if id(module) in twins:
        return twins[id(module)]
    if (wrapped := module._modules.get("_checkpoint_wrapped_module")) is not None:
        return _reset_twin(wrapped, twins, copied)
    twin: nn.Module = object.__new__(_own_class(module))
    twins[id(module)] = twin
    vars(twin).update({key: value for key, value in vars(module).items() if key != _slots.TABLE})
    vars(twin).update(_parameters=dict(module._parameters), _buffers=dict(module._buffers))
    vars(twin)["_modules"] = {
        key: _reset_twin(child, twins, copied) if child is not None else None
        for key, child in module._modules.items()
    }
    for place in list(_slots.places_in(twin)):
        if place.is_attribute and place.holder is not vars(twin):
            continue
        blank = torch.empty(place.tensor.shape, dtype=place.tensor.dtype)
        place.holder[place.index] = nn.Parameter(blank, False) if place.is_parameter else blank
    for name in ("reset_parameters", "_reset_parameters"):
        getattr(twin, name, lambda: None)()
    if isinstance(twin, nn.TransformerEncoder | nn.TransformerDecoder):
        # Its layers are copies, whose version counters started again.
        copied.update({id(each): each._version for each in twin.layers.parameters()})
    return twin


def _versions_in(model: nn.Module) -> dict[str, int]:
    return {
        path + place.key: place.tensor._version
        for path, module in _slots.modules_of(model)
        for place in _slots.places_in(module)
    }


def _twin_of(module: nn.Module, is_configured: bool, seed: int) -> nn.Module:
    """The module made again, with tables."""
    copied: dict[int, int] = {}
    kind = _own_class(module)
    with recording(seed) as (recorder, draws):
        if is_configured:
            twin: nn.Module = kind(copy.deepcopy(module.config))
        else:
            twin = _reset_twin(module, {}, copied)
    known: dict[int, Record] = {}
    places = _deferred.note_records(twin, recorder, draws, known, _deferred.has_plain_values)
    if is_configured and any(each.is_meta for each in module.parameters()):
        # Constructors skip some of their work there.
        with torch.device("meta"), torch.random.fork_rng([]):
            versions = _versions_in(kind(copy.deepcopy(module.config)))
        for record in known.values():
            record.versions.add(versions.get(record.name, 0))
        return twin
    for tensor in (place.tensor for place in places):
        known[id(tensor)].versions.add(tensor._version - copied.get(id(tensor), 0))
    return twin


class _Tables:
    """Each module's records, its own or its twin's."""

    def __init__(self, model: nn.Module, prefix: str, wanted: list[Slot], seed: int) -> None:
        self.tables: dict[int, Table] = {}
        self.paths: dict[int, Mapping[object, str]] = {}
        self.failures: list[str] = []
        self._seed = seed
        self._lacking = {
            id(place.module)
            for slot in wanted
            for place in slot.places
            if place.key not in (_deferred.table_of(place.module) or Table()).records
        }
        self._visit(model, prefix, {}, None, True)

    def _twin_for(self, module: nn.Module, is_top: bool) -> nn.Module | None:
        """A class that is not PyTorch's may have written to any module below it, unseen."""
        if not any(id(each) in self._lacking for each in module.modules()):
            return None
        is_configured = _has_configuration(module)
        if not is_top or not (is_configured or _is_pytorchs(module)):
            return None
        try:
            return _twin_of(module, is_configured, self._seed)
        except Exception as error:
            self.failures.append(f"{type(module).__name__} cannot be built again: {error!r}")
            return None

    def _visit(
        self, module: nn.Module, path: str, paths: Mapping[object, str], twin: Any, is_top: bool
    ) -> None:
        if id(module) in self.tables:
            return
        if wrapped := {"_orig_mod", "_checkpoint_wrapped_module"} & module._modules.keys():
            self._visit(module._modules[wrapped.pop()], path, paths, twin, is_top)
            return
        if twin is None or type(twin) is not _own_class(module):
            twin = self._twin_for(module, is_top and twin is None)
        own, of_twin = (
            (_deferred.table_of(each) if each is not None else None) or Table()
            for each in (module, twin)
        )
        paths = {**paths, **{table.root: path for table in (own, of_twin) if table.root}}
        self.tables[id(module)] = dataclasses.replace(own, records=of_twin.records | own.records)
        self.paths[id(module)] = paths
        is_top = is_top and _own_class(module).__module__.startswith("torch.nn.modules.container")
        for key, child in module._modules.items():
            if child is not None:
                of_child = twin._modules.get(key) if twin is not None else None
                self._visit(child, f"{path}{key}.", paths, of_child, is_top)

    def record_for(self, slot: Slot) -> tuple[Record, Mapping[object, str]]:
        found: dict[Record, tuple[Table, Mapping[object, str]]] = {}
        is_replaced = False
        for place in slot.places:
            table = self.tables[id(place.module)]
            if place.key in table.replaced:
                is_replaced = True
            elif record := table.records.get(place.key):
                found[record] = found.get(record) or (table, self.paths[id(place.module)])
        storage = _recorder.storage_of(slot.tensor)
        own = None if storage is None else _recorder.recorded_storages.get(storage)
        if (own is not None and own not in found) or (is_replaced and not found):
            raise _UnknownStart("another tensor has taken its place")
        if not found:
            raise _UnknownStart("its constructor was not recorded")
        if own is None and len(found) > 1:
            raise _UnknownStart(
                "it was tied after its modules were built, so its start may be any one's"
            )
        record = own or next(iter(found))
        table, paths = found[record]
        version = 0 if slot.tensor.is_inference() else slot.tensor._version
        if not table.is_started and version not in record.versions:
            raise _UnknownStart("something has written to it since its module was built")
        return record, paths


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


def _after_rules(
    records: dict[Slot, Record], rules: dict[Slot, Any], seed: int
) -> dict[Slot, Record]:
    """Each rule works on a stand-in that has its tensor's start so far."""
    stand_ins = {}
    with recording(seed) as (recorder, draws), torch.no_grad():
        for slot, rule in rules.items():
            before = records[slot].values
            with _recorder.unrecorded():
                like = torch.empty(before.shape, dtype=before.dtype, device="meta")
                stand_in = recorder.new(like, before)
            stand_ins[slot] = nn.Parameter(stand_in, False) if slot.is_parameter else stand_in
            memory = recorder.memory_of(stand_in)
            rule(stand_ins[slot])
            if stand_in.numel() and recorder.memory_of(stand_ins[slot]) is memory:
                raise Error(f"the rule for {slot.name} does not change its tensor in place")
    after = {}
    for slot, stand_in in stand_ins.items():
        record, values = records[slot], recorder.values_of(stand_in)
        values.name_streams(record.root, record.name)
        keeps_older = not set(values.steps).isdisjoint(record.values.steps)
        other_draws = record.other_draws if keeps_older and not draws.used_unseeded else draws
        after[slot] = Record(values, record.root, record.name, other_draws)
    return after


def _fitted(record: Record, slot: Slot) -> Record:
    """For the size and dtype that its tensor now has."""
    values: Values | None = record.values
    if record.values.shape != slot.shape:
        is_of_shard = record.values.shape == slot.tensor.shape
        values = record.values.reshaped(slot.shape) if is_of_shard else None
    if values is None:
        raise _UnknownStart(
            f"it was built with the size {record.values.shape}, and now has {slot.shape}"
        )
    return dataclasses.replace(record, values=values.made_in(slot.tensor.dtype))


def _fault_in(record: Record, slot: Slot, seed: int) -> str | None:
    values, draws = record.values, record.other_draws
    if values.unwritten and slot.is_parameter:
        return f"nothing initialises {'all of ' if values.steps else ''}it"
    is_given = any(isinstance(step, Given) for _, step in values.ancestry())
    if draws.used_entropy and is_given and slot.stored_names:
        return "its constructor took entropy from the system, which differs between ranks"
    if draws.used_unseeded and slot.stored_names:
        return (
            "its constructor drew from a NumPy or Python generator that existed before, and may "
            "differ between ranks; make that generator inside the block"
        )
    is_early = any(stream.seed is not None for _, stream in values.streams()) or (
        is_given and draws.used_seeded
    )
    if is_early and slot.is_parameter and (draws.seed is None or (draws.seed - seed) % 2**64):
        return f"its constructor needed random values at once; use kt.deferred(seed={seed})"
    return None


def starts_of(
    model: nn.Module,
    slots: list[Slot],
    seed: int,
    rules: Rules | None,
    prefix: str = "",
    wanted: list[Slot] | None = None,
) -> dict[Slot, Start]:
    """Of the wanted tensors, by default all, but for those whose rule is None."""
    chosen = _chosen_rules(slots, rules or {})
    faults, records = {}, {}
    paths: dict[Slot, Mapping[object, str]] = {}
    wanted = slots if wanted is None else wanted
    for slot in wanted:
        if slot in chosen and chosen[slot] is None and slot.tensor.is_meta:
            faults[slot] = "its rule keeps its values, but it is on meta"
    wanted = [slot for slot in wanted if slot not in chosen or chosen[slot] is not None]
    tables = _Tables(model, prefix, wanted, seed)
    for slot in wanted:
        try:
            record, paths[slot] = tables.record_for(slot)
            records[slot] = _fitted(record, slot)
        except _UnknownStart as cause:
            if slot not in chosen and all(slot.shape):
                faults[slot] = str(cause)
                continue
            blank = Values.blank(slot.shape, slot.tensor.dtype)
            records[slot], paths[slot] = Record(blank, None, slot.name, OtherDraws(seed)), {}
    if ruled := {slot: chosen[slot] for slot in records if slot in chosen}:
        records |= _after_rules(records, ruled, seed)
    for slot, record in records.items():
        if fault := _fault_in(record, slot, seed):
            faults[slot] = fault
        elif slot in chosen and record.values.unwritten:
            faults[slot] = "nothing initialises all of it"
    if faults:
        lines = [f"{slot.name}: {fault}" for slot, fault in faults.items()]
        more = [f"and {len(lines) - 5} more"] if len(lines) > 5 else []
        listed = "\n  ".join([*lines[:5], *more, *tables.failures])
        raise Error(f"the start of these tensors is not known:\n  {listed}\n{_UPGRADE}")
    return {slot: Start(record.values, paths[slot]) for slot, record in records.items()}

"""kt.deferred(), and the records that it leaves in a model's modules."""

import contextlib
import dataclasses
import functools
import gc
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch

from .._core import Error
from . import _recorder, _slots
from ._recorder import Recorder, storage_of
from ._recording import OtherDraws, live_objects, recording
from ._steps import Values


@dataclasses.dataclass(eq=False)
class Record:
    """How one tensor starts. The name is its first in the recorded model, which `root` stands for."""

    values: Values
    root: object
    name: str
    other_draws: OtherDraws
    # What its version counter says while nothing else has written to it. A copy starts at 0.
    versions: set[int] = dataclasses.field(default_factory=lambda: {0})


@dataclasses.dataclass
class Table:
    """A module's records. They stay with it, since sharding and to_empty replace its tensors."""

    records: dict[str, Record] = dataclasses.field(default_factory=dict)
    root: object = None
    # Once init_module or load_into has written the tensors, their versions say nothing.
    is_started: bool = False
    # The keys under which the program has since assigned a tensor of its own.
    replaced: frozenset[str] = frozenset()

    def __deepcopy__(self, memo: Any) -> "Table":
        return dataclasses.replace(self, records=dict(self.records))

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, ()  # so that a pickled model loads without Kindling


def table_of(module: torch.nn.Module) -> Table | None:
    table = vars(module).get(_slots.TABLE)
    return table if isinstance(table, Table) else None


def add_table(module: torch.nn.Module) -> Table:
    table = vars(module)[_slots.TABLE] = table_of(module) or Table()
    return table


def _note_replacement(module: torch.nn.Module, key: str, new: Any) -> None:
    """A new tensor's version counter says nothing of where its values came from.

    to_empty and FSDP2 assign past this hook, and a shard keeps the start of its whole tensor.
    """
    table = table_of(module)
    if table is None or table.is_started or key not in table.records:
        return
    old = module._parameters.get(key, module._buffers.get(key))
    if new is None or new is old or torch.nn.parameter.is_lazy(new):
        return
    is_shard = hasattr(new, "placements") or new.shape != table.records[key].values.shape
    has_new_values = not new.is_meta and old is not None and old.is_meta
    if has_new_values or not (is_shard or new.untyped_storage() in _recorder.recorded_storages):
        table.replaced |= {key}


@functools.cache
def _watch_replacements() -> None:
    torch.nn.modules.module.register_module_parameter_registration_hook(_note_replacement)
    torch.nn.modules.module.register_module_buffer_registration_hook(_note_replacement)


def note_records(
    model: torch.nn.Module,
    recorder: Recorder,
    draws: OtherDraws,
    known: dict[int, Record],
    takes: Callable[[_slots.Place], bool],
) -> list[_slots.Place]:
    """Gives the modules their tables, and returns the places that got a record.

    `known` has the records by their tensors' identities, so that tied ones share theirs.
    """
    table = add_table(model)
    root = table.root = table.root or object()
    noted = []
    for path, module in _slots.modules_of(model):
        for place in filter(takes, _slots.places_in(module)):
            tensor = place.tensor
            if id(tensor) not in known:
                record = Record(recorder.values_of(tensor), root, path + place.key, draws)
                record.values.name_streams(root, record.name)
                known[id(tensor)] = record
            table = add_table(module)
            table.records[place.key] = known[id(tensor)]
            table.replaced -= {place.key}
            noted.append(place)
    return noted


def has_plain_values(place: _slots.Place) -> bool:
    tensor = place.tensor
    is_lazy = torch.nn.parameter.is_lazy(tensor)
    return not is_lazy and storage_of(tensor) is not None and not tensor.is_meta


def _roots(modules: list[torch.nn.Module], recorder: Recorder) -> list[torch.nn.Module]:
    """The whole models that have new tensors, in an order that is the same on every rank."""
    modules = [each for each in modules if "_modules" in vars(each)]
    children = {id(child) for module in modules for child in module._modules.values()}
    births = {}
    for root in (each for each in modules if id(each) not in children):
        places = [place for module in root.modules() for place in _slots.places_in(module)]
        tensors = [place.tensor for place in places if has_plain_values(place)]
        if born := [recorder.born[storage_of(each)] for each in tensors if recorder.is_born(each)]:
            births[id(root)] = (-len(born), min(born))
    return sorted((each for each in modules if id(each) in births), key=lambda e: births[id(e)])


def _move_to_meta(tensor: torch.Tensor) -> None:
    """It stays the same object, whoever holds it."""
    blank = torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype, device="meta")
    torch._C._swap_tensor_impl(tensor, blank.requires_grad_(tensor.requires_grad))


@contextlib.contextmanager
def _finding_objects(live: list[Any]) -> Iterator[None]:
    """Afterwards `live` has the modules and tensors that the block may have changed.

    Looking through every object takes longer than recording, so the older ones are frozen meanwhile.
    """
    hooks = torch.nn.modules.module
    changed: weakref.WeakValueDictionary[int, torch.nn.Module] = weakref.WeakValueDictionary()

    def note(module: torch.nn.Module, *_: Any) -> None:
        changed[id(module)] = module

    def search() -> None:
        gc.collect()  # or a model that was thrown away could give its names to a part that was kept
        live[:] = live_objects(torch.nn.Module, torch.Tensor)

    freezes = gc.get_freeze_count() < 10_000  # Python itself freezes a few, and a program all
    with (
        hooks.register_module_module_registration_hook(note),
        hooks.register_module_parameter_registration_hook(note),
        hooks.register_module_buffer_registration_hook(note),
    ):
        if freezes:
            gc.freeze()
        try:
            yield
        finally:
            search()
            if freezes:
                gc.unfreeze()
            if not set(map(id, live)).issuperset(changed):
                search()


def _finish(live: list[Any], recorder: Recorder, draws: OtherDraws) -> None:
    def takes(place: _slots.Place) -> bool:
        memory = recorder.memory_of(place.tensor) if has_plain_values(place) else None
        is_random = memory is not None and memory.values.is_random
        return has_plain_values(place) and (is_random or not place.is_attribute)

    known: dict[int, Record] = {}
    places = [
        place
        for root in _roots([each for each in live if isinstance(each, torch.nn.Module)], recorder)
        for place in note_records(root, recorder, draws, known, takes)
    ]
    tensors = {id(place.tensor): place.tensor for place in places}
    of_models = {storage_of(each) for each in tensors.values()}
    # What follows from a model's random values cannot have its own yet, and must not seem to.
    waiting = {
        storage
        for storage, memory in recorder.pending.items()
        if any(stream.name is not None for _, stream in memory.values.streams())
    }
    loose = set(recorder.pending) - of_models
    for other in live:
        if id(other) in tensors or torch.nn.parameter.is_lazy(other):
            continue
        if storage_of(other) in waiting:
            _move_to_meta(other)
        elif recorder.memory_of(other):
            loose.add(storage_of(other))
    for storage in loose - waiting:
        recorder.make_real(storage)
    for key, tensor in tensors.items():
        if recorder.is_born(tensor):
            _move_to_meta(tensor)
            _recorder.recorded_storages[tensor.untyped_storage()] = known[key]
        known[key].versions.add(0 if tensor.is_inference() else tensor._version)


@contextlib.contextmanager
def deferred(seed: int | None = None) -> Iterator[None]:
    """Records what constructors do, for init_module to repeat. Use it for torch.device("meta").

    The models that are built inside are left on meta. A constructor that reads its random values,
    or draws from NumPy, needs them before init_module is called: give its seed here too.
    """
    if seed is not None and not isinstance(seed, int):
        raise TypeError(f"deferred(): argument 'seed' must be an int, not {type(seed).__name__}")
    if torch.is_inference_mode_enabled():
        raise Error("deferred: inference mode hides what a constructor does; use torch.no_grad()")
    _watch_replacements()
    live: list[Any] = []
    recorder = None
    try:
        with recording(seed) as (recorder, draws), _finding_objects(live):
            yield
    finally:
        if recorder is not None:
            _finish(live, recorder, draws)

"""Starts a Recorder, and catches what a constructor does without PyTorch's dispatcher."""

import contextlib
import dataclasses
import functools
import gc
import importlib
import inspect
import itertools
import os
import random
import sys
import threading
import types
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from .._core import Error
from . import _boxes
from ._recorder import Recorder, storage_of, unrecorded
from ._steps import Draw, Memory, Step, Values, Whole

# These reach a tensor's memory without the dispatcher.
_READERS = (
    "numpy",
    "tolist",
    "__array__",
    "__dlpack__",
    "__repr__",
    "__reduce_ex__",
    "__deepcopy__",
    "share_memory_",
    "apply_",
    "map_",
)
_thread = threading.local()


def current() -> Recorder | None:
    return getattr(_thread, "recorder", None)


class _Readers(TorchFunctionMode):
    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in _READERS and (recorder := current()):
            for each in args:
                recorder.make_real(storage_of(each))
        return func(*args, **(kwargs or {}))


def _initialiser(name: str, original: Any, *args: Any, **kwargs: Any) -> Any:
    """trunc_normal_, orthogonal_ or sparse_, whose own code would read the tensor or copy it."""
    given = inspect.signature(original).bind(*args, **kwargs)
    given.apply_defaults()
    tensor, *numbers, generator = given.arguments.values()
    recorder = current()
    stream = recorder and recorder.stream_for(generator)
    is_valid = (
        name == "trunc_normal_" or tensor.ndim == 2 or (name == "orthogonal_" and tensor.ndim > 2)
    )
    if not recorder or not stream or not is_valid or not tensor.is_floating_point():
        return original(*args, **kwargs)
    arguments = tuple(map(float, numbers))

    def step_in(box: _boxes.Box, memory: Memory) -> Step | None:
        if name == "trunc_normal_":
            return Draw(box, "trunc_normal", arguments, stream)
        is_in_order = _boxes.is_row_major(tensor.shape, tensor.stride()) and _boxes.is_row_major(
            memory.values.shape, memory.stride
        )
        return Whole(box, name, tuple(tensor.shape), arguments, stream) if is_in_order else None

    with unrecorded():
        is_noted = recorder.note(tensor, step_in)
        if (
            not is_noted
            and recorder.is_born(tensor)
            and tensor.numel()
            and not tensor.is_contiguous()
        ):
            staged = recorder.new(
                torch.empty(tensor.shape, dtype=tensor.dtype, device="meta"),
                Values.blank(tensor.shape, tensor.dtype),
            )
        else:
            staged = None
    if staged is not None:
        with torch.no_grad():
            return tensor.copy_(_initialiser(name, original, staged, *numbers))
    if not is_noted:
        return original(*args, **kwargs)
    torch.autograd.graph.increment_version(tensor)
    return tensor


def _is_called_by_module() -> bool:
    """Whether a module's method made this call, and not an import that it caused."""
    frame: types.FrameType | None = sys._getframe()
    while frame and frame.f_code.co_name != "<module>":
        if isinstance(frame.f_locals.get("self"), torch.nn.Module):
            return True
        frame = frame.f_back
    return False


def _seed_in_module(original: Any, *args: Any, _otherwise: Any = None, **kwargs: Any) -> Any:
    """A module that seeds itself means those very values. Any other seed gives way to init_module's."""
    has_seed = any(each is not None for each in (*args, *kwargs.values()))
    if not current() or (has_seed and _is_called_by_module()):
        return original(*args, **kwargs)
    return _otherwise


def _diverted(*args: Any, _to: Any, **kwargs: Any) -> Any:
    return _to(*args, **kwargs)


@contextlib.contextmanager
def _diverting(function: Any, to: Callable[..., Any]) -> Iterator[None]:
    """Changes the function itself, since libraries have imported it under names of their own."""
    saved = function.__code__, function.__defaults__, function.__kwdefaults__
    original = types.FunctionType(saved[0], function.__globals__, argdefs=saved[1])
    function.__code__, function.__defaults__ = _diverted.__code__, None
    function.__kwdefaults__ = {"_to": functools.partial(to, original)}
    try:
        yield
    finally:
        function.__code__, function.__defaults__, function.__kwdefaults__ = saved


@dataclasses.dataclass
class OtherDraws:
    """Whether a constructor took random values that have not become steps."""

    # The recording's seed, which also seeds NumPy and Python, or None if 0 stood in for it.
    seed: int | None
    # Values from that seed, and values from a generator that existed before.
    used_seeded: bool = False
    used_unseeded: bool = False
    used_entropy: bool = False


def live_objects(*kinds: type) -> list[Any]:
    """Those of these classes that the garbage collector has not frozen."""
    wanted, unvisited = set(), list(kinds)
    while unvisited:
        wanted.add(kind := unvisited.pop())
        unvisited += type.__subclasses__(kind)
    objects = gc.get_objects()
    return list(itertools.compress(objects, map(wanted.__contains__, map(type, objects))))


def _state_of(generator: Any) -> Any:
    return generator.getstate() if isinstance(generator, random.Random) else str(generator.state)


def _replace(stack: contextlib.ExitStack, owner: Any, name: str, new: Callable[..., Any]) -> None:
    """Until the stack closes, calls go to `new`, with the original as its first argument."""
    original = getattr(owner, name)
    stack.callback(setattr, owner, name, original)
    setattr(owner, name, lambda *args, **kwargs: new(original, *args, **kwargs))


def _seed_new_generator(original: Any, generator: Any, a: Any = None, version: int = 2) -> None:
    takes_ours = a is None and current() and _is_called_by_module()
    original(generator, random.getrandbits(128) if takes_ours else a, version)


@contextlib.contextmanager
def _seeding_others(draws: OtherDraws) -> Iterator[None]:
    """Gives all ranks the same values from Python's and NumPy's generators, and notes their use."""
    seed = (draws.seed or 0) % 2**64
    kinds: list[type] = [random.Random]

    def note_entropy(original: Any, size: int) -> Any:
        draws.used_entropy |= bool(current()) and _is_called_by_module()
        return original(size)

    with contextlib.ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        random.seed(seed)
        _replace(stack, random, "seed", _seed_in_module)
        _replace(stack, random.Random, "seed", _seed_new_generator)
        _replace(stack, random, "_urandom", note_entropy)
        _replace(stack, os, "urandom", note_entropy)
        seeded: list[Any] = [random.random.__self__]  # type: ignore[attr-defined]
        if "numpy" in sys.modules:
            numpys = importlib.import_module("numpy.random")
            kinds.append(numpys.BitGenerator)
            stack.callback(numpys.set_state, numpys.get_state(legacy=False))
            numpys.seed(divmod(seed, 2**32))
            _replace(stack, numpys, "seed", _seed_in_module)
            seeded.append(numpys.get_bit_generator())
            # It is where a new generator without a seed gets its entropy.
            stack.callback(setattr, numpys.bit_generator, "randbits", numpys.bit_generator.randbits)
            numpys.bit_generator.randbits = random.getrandbits
        # tempfile has one of its own, which imports use.
        names = getattr(sys.modules.get("tempfile"), "_name_sequence", None)
        watched = [
            each
            for each in live_objects(*kinds)
            if not isinstance(each, random.SystemRandom)
            and each is not getattr(names, "_rng", None)
        ]
        before = {id(each): (each, _state_of(each)) for each in (*watched, *seeded)}
        yield
        used = {key for key, (each, state) in before.items() if _state_of(each) != state}
        draws.used_seeded = bool(used & set(map(id, seeded)))
        draws.used_unseeded = bool(used - set(map(id, seeded)))


_INITIALISERS = {
    name: getattr(torch.nn.init, name) for name in ("trunc_normal_", "orthogonal_", "sparse_")
}
_MANUAL_SEED = inspect.unwrap(torch.manual_seed)
_one_at_a_time = threading.Lock()


@contextlib.contextmanager
def recording(seed: int | None) -> Iterator[tuple[Recorder, OtherDraws]]:
    """It leaves PyTorch's generator as it was. Threads take turns, since they share that."""
    if current():
        raise Error("this cannot be called inside `with kt.deferred():`; call it after the block")
    recorder, draws = Recorder((seed or 0) % 2**64), OtherDraws(seed)
    with _one_at_a_time, contextlib.ExitStack() as stack:
        stack.enter_context(torch.random.fork_rng([]))
        torch.default_generator.manual_seed(recorder.torch_seed)
        for name, function in _INITIALISERS.items():
            stack.enter_context(_diverting(function, functools.partial(_initialiser, name)))
        manual_seed = functools.partial(_seed_in_module, _otherwise=torch.default_generator)
        stack.enter_context(_diverting(_MANUAL_SEED, manual_seed))
        if torch.get_default_device().type != "cpu":
            stack.enter_context(torch.device("cpu"))
        _thread.recorder = recorder
        stack.callback(delattr, _thread, "recorder")
        with _seeding_others(draws), _Readers(), recorder:
            yield recorder, draws
    draws.used_seeded |= recorder.has_read_random

"""Runs a constructor on real CPU tensors, and notes its writes in place of making them.

So `is_meta` is false, `.item()` works and buffers are computed, while a weight's pages are never
touched. A tensor gets its values early only when something that cannot be put off reads it.
"""

import contextlib
import itertools
import mmap
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode, _disable_current_modes
from torch.utils._pytree import tree_leaves, tree_map

from .._core import Error
from . import _boxes
from ._steps import (
    INEXACT,
    Arithmetic,
    Copy,
    Draw,
    Given,
    Memory,
    Operation,
    Replay,
    Result,
    Step,
    Stream,
    Values,
    View,
)

# Operations that write a factory's values in place, and those that make a tensor for them.
_FACTORIES = {
    "zero_": "zeros",
    "fill_": "full",
    "normal_": "normal",
    "uniform_": "uniform",
    "bernoulli_": "bernoulli",
    "log_normal_": "log_normal",
    "exponential_": "exponential",
}
_CREATIONS: dict[str, tuple[str, tuple[Any, ...]] | None] = {
    "empty": None,
    "zeros": ("zeros", ()),
    "ones": ("full", (1,)),
    "full": ("full", ()),
    "rand": ("uniform", (0.0, 1.0)),
    "randn": ("normal", (0.0, 1.0)),
}
_ARITHMETIC = (
    "add_",
    "sub_",
    "mul_",
    "div_",
    "neg_",
    "abs_",
    "clamp_",
    "clamp_min_",
    "clamp_max_",
    *INEXACT,
)
# These read no values.
_SIZES_ONLY = (
    "is_pinned",
    "_has_compatible_shallow_copy_type",
    "is_same_size",
    "_unsafe_view",
    "unsafe_split",
    "unsafe_split_with_sizes",
    "is_set_to",
)
# Smaller constants are simply computed, by PyTorch's own arithmetic.
_LARGE_BYTES = 1 << 20
_MOST_REAL_BYTES = 8 << 30
_MAP_NORESERVE = 0x4000

# The storages of the meta tensors that recordings have left.
recorded_storages: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()


@contextlib.contextmanager
def unrecorded() -> Iterator[None]:
    with torch._C.DisableTorchFunction(), _disable_current_modes(), torch.no_grad():
        yield


def storage_of(value: Any) -> Any:
    is_plain = isinstance(value, torch.Tensor) and not hasattr(value, "__tensor_flatten__")
    return value.untyped_storage() if is_plain and value.layout == torch.strided else None


def _on_meta(tensor: torch.Tensor) -> torch.Tensor:
    elements = tensor.untyped_storage().nbytes() // tensor.element_size()
    flat = torch.empty(elements, dtype=tensor.dtype, device="meta")
    return flat.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())


def _untouched_like(like: torch.Tensor) -> torch.Tensor:
    """Unlike malloc, it writes no header, and the system takes any size."""
    size = like.untyped_storage().nbytes()
    if size < _LARGE_BYTES:
        return torch.empty_strided(like.shape, like.stride(), dtype=like.dtype, device="cpu")
    pages = mmap.mmap(-1, size, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _MAP_NORESERVE)
    storage = torch.frombuffer(pages, dtype=torch.uint8).untyped_storage()
    return torch.empty(0, dtype=like.dtype, device="cpu").set_(
        storage, 0, like.shape, like.stride()
    )


def _spans_its_storage(tensor: torch.Tensor) -> bool:
    return tensor.nbytes == tensor.untyped_storage().nbytes() and _boxes.is_dense(tensor)


def _written_by(func: Any, args: Any, kwargs: Any) -> list[torch.Tensor]:
    """Batch normalisation does not declare that it updates its statistics."""
    given = dict(zip((each.name for each in func._schema.arguments), args, strict=False)) | kwargs
    names = [
        each.name
        for each in func._schema.arguments
        if (each.alias_info and each.alias_info.is_write)
        or (each.name in ("running_mean", "running_var") and given.get("training"))
    ]
    return [each for each in tree_leaves([given.get(name) for name in names]) if each is not None]


class Recorder(TorchDispatchMode):
    def __init__(self, seed: int) -> None:
        super().__init__()
        self.seed = seed
        # PyTorch's generator has this seed, unless the constructor gives it one of its own.
        self.torch_seed = (seed + 0x6B696E646C696E67) % 2**64
        self.numbers = itertools.count()
        # The storages that were made here, in order, and those of them that lack their values.
        self.born: weakref.WeakKeyDictionary[Any, int] = weakref.WeakKeyDictionary()
        self.pending: weakref.WeakKeyDictionary[Any, Memory] = weakref.WeakKeyDictionary()
        self.has_read_random = False
        self._real_bytes = 0

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # skipping it imports it, which takes a second

    def memory_of(self, value: Any) -> Memory | None:
        storage = storage_of(value)
        return None if storage is None else self.pending.get(storage)

    def is_born(self, value: Any) -> bool:
        storage = storage_of(value)
        return storage is not None and storage in self.born

    def new(self, like: torch.Tensor, values: Values) -> torch.Tensor:
        """A tensor with these values, and the strides of `like`, which is dense."""
        tensor = _untouched_like(like)
        self.born[tensor.untyped_storage()] = next(self.numbers)
        if tensor.numel():
            self.pending[tensor.untyped_storage()] = Memory(values, like.stride())
        return tensor

    def make_real(self, storage: Any) -> None:
        """Random values come from the recording's seed, and then stay those."""
        memory = None if storage is None else self.pending.get(storage)
        if memory is None:
            return
        self._real_bytes += storage.nbytes()
        if self._real_bytes > _MOST_REAL_BYTES:
            raise Error(
                f"deferred: the constructor needs the values of more than {_MOST_REAL_BYTES >> 30} "
                "GiB of tensors, since it reads them or draws them from a generator of its own"
            )
        values = memory.values
        self.has_read_random |= values.is_random
        for _, stream in values.streams():
            stream.seed = self.seed
        with unrecorded():
            blank = torch.empty(0, dtype=values.dtype, device="cpu")
            replay = Replay(self.seed, {}, _boxes.Staging())
            replay.run_operations(values)
            replay.write(values, blank.set_(storage, 0, values.shape, memory.stride), values.box)
        del self.pending[storage]

    def _start_log(self, tensor: torch.Tensor) -> Memory:
        """Of a tensor that was made here, with whatever values its storage has."""
        storage = tensor.untyped_storage()
        if storage not in self.pending:
            flat = torch.empty(0, dtype=tensor.dtype, device="cpu").set_(storage)
            choices = (tensor._base, tensor, flat)
            base = next(each for each in choices if each is not None and _spans_its_storage(each))
            self.pending[storage] = Memory(Values.of(base.detach().clone()), base.stride())
        return self.pending[storage]

    def _box_of(self, view: torch.Tensor, memory: Memory) -> _boxes.Box | None:
        if view.dtype != memory.values.dtype or view.is_conj() or view.is_neg():
            return None
        return _boxes.box_of_view(view, memory.values.shape, memory.stride)

    def _shardable_values(self, view: torch.Tensor) -> Values | None:
        """In the view's own shape, if any box of them can be made alone."""
        memory = self.memory_of(view)
        if memory is None:
            return Values.of(view.detach().clone())
        values, box = memory.values, self._box_of(view, memory)
        if box is None:
            return None
        if (view.shape, view.stride()) == (values.shape, memory.stride):
            return values
        is_row_major = view.is_contiguous() and _boxes.is_row_major(values.shape, memory.stride)
        if box == values.box and is_row_major and (reshaped := values.reshaped(view.shape)):
            return reshaped
        dims = _boxes.dims_of_view(view, box, memory.stride)
        blank = Values.blank(view.shape, view.dtype)
        return None if dims is None else blank.then(Copy(blank.box, values, box, dims))

    def values_of(self, tensor: torch.Tensor) -> Values:
        """Of a tensor that is done with, so that a real one need not be copied."""
        memory = self.memory_of(tensor)
        if memory is None or tensor.numel() == 0:
            return Values.of(tensor.detach())
        if values := self._shardable_values(tensor):
            return values
        operands: Any = ((View(memory, _on_meta(tensor)),), {})
        operation = Operation(next(self.numbers), torch.clone, operands, (), None)
        blank = Values.blank(tensor.shape, tensor.dtype)
        return blank.then(Result(blank.box, operation, 0))

    def stream_for(self, generator: Any) -> Stream | None:
        """None if the constructor has chosen the seed, and so the values."""
        is_ours = (generator or torch.default_generator).initial_seed() == self.torch_seed
        return Stream(next(self.numbers)) if is_ours else None

    def note(self, view: torch.Tensor, step_in: Callable[[_boxes.Box, Memory], Any]) -> bool:
        """Says whether the write has become a step."""
        if not self.is_born(view) or view.numel() == 0:
            return False
        memory = self._start_log(view)
        box = self._box_of(view, memory)
        step: Step | None = None if box is None else step_in(box, memory)
        if step is None or (isinstance(step, Draw) and not _is_possible(step, memory.values)):
            return False
        is_replaced = (
            isinstance(step, Copy) and step.source.shape == view.shape == memory.values.shape
        )
        if is_replaced and view.stride() == memory.stride:
            values = step.source.converted(view.dtype)  # type: ignore[union-attr]
        else:
            values = memory.values.then(step)
        self.pending[view.untyped_storage()] = Memory(values, memory.stride)
        return True

    def _numbers_in(self, func: Any, args: Any) -> tuple[Any, ...] | None:
        """The arguments after the first, with their defaults, if all are known numbers."""
        later = [each for each in func._schema.arguments[len(args) :] if not each.kwarg_only]
        numbers = []
        for each in (*args[1:], *(each.default_value for each in later)):
            if isinstance(each, torch.Tensor):
                if each.ndim or each.is_meta or self._is_random(each):
                    return None
                self.make_real(storage_of(each))
                each = each.item()
            numbers.append(each)
        return tuple(numbers)

    def _is_random(self, value: Any) -> bool:
        memory = self.memory_of(value)
        return memory is not None and memory.values.is_random

    def _is_worth_noting(self, value: Any) -> bool:
        if (memory := self.memory_of(value)) is None:
            return False
        is_large = value.untyped_storage().nbytes() >= _LARGE_BYTES
        return memory.values.is_random or is_large or bool(memory.values.unwritten)

    def _create(self, func: Any, kind: str, args: Any, kwargs: Any) -> torch.Tensor | None:
        if "out" in kwargs or kwargs.get("layout") not in (None, torch.strided):
            return None
        first = args[0]
        if isinstance(first, torch.Tensor) and storage_of(first) is None:
            return None
        device = kwargs.get("device") or getattr(first, "device", "cpu")
        if torch.device(device).type == "meta":
            return None
        draw, name = _CREATIONS[kind], func.overloadpacket.__name__
        if kind == "full":
            draw, args = ("full", (args[-1],)), args[:-1]
            if "dtype" not in kwargs and name == "full":
                kwargs = kwargs | {"dtype": torch.full((), draw[1][0], device="cpu").dtype}
        stream = self.stream_for(kwargs.get("generator")) if "rand" in kind else None
        if "rand" in kind and stream is None:
            return None
        keywords = {key: kwargs[key] for key in ("dtype", "memory_format") if key in kwargs}
        if name.endswith("_like"):
            like = _like_on_meta(first, **keywords)
        else:
            keywords.setdefault("dtype", getattr(first, "dtype", None))
            like = torch.empty(args[-1], device="meta", **keywords)
        values = Values.blank(like.shape, like.dtype)
        if draw is not None:
            step = Draw(values.box, *draw, stream)
            if not _is_possible(step, values):
                return None
            values = values.then(step)
        return self.new(like, values)

    def _write(self, func: Any, name: str, args: Any, kwargs: Any) -> bool:
        view = args[0]
        if name == "copy_":
            return self._copy(view, args[1])
        if set(kwargs) - {"generator"} or (numbers := self._numbers_in(func, args)) is None:
            return False
        if name in _ARITHMETIC:
            is_real = view.is_floating_point() and not any(isinstance(n, complex) for n in numbers)
            is_noted = is_real and self._is_worth_noting(view)
            if name in INEXACT and not self._is_random(view):
                return False
            return is_noted and self.note(view, lambda box, _: Arithmetic(box, name, numbers))
        if name in ("zero_", "fill_"):
            is_noted = self.memory_of(view) is not None
            return is_noted and self.note(view, lambda box, _: Draw(box, _FACTORIES[name], numbers))
        stream = self.stream_for(kwargs.get("generator"))
        return stream is not None and self.note(
            view, lambda box, _: Draw(box, _FACTORIES[name], numbers, stream)
        )

    def _copy(self, view: torch.Tensor, source: torch.Tensor) -> bool:
        if storage_of(source) is None or not source.is_cpu:
            return False
        if not (self._is_worth_noting(view) or self._is_worth_noting(source)):
            return False
        is_real = self.memory_of(source) is None
        values = None if is_real else self._shardable_values(source.expand(view.shape))

        def step_in(box: _boxes.Box, memory: Memory) -> Copy | Given | None:
            dims = _boxes.dims_of_view(view, box, memory.stride)
            if dims is None:
                return None
            inverse = tuple(dims.index(d) if d in dims else None for d in range(len(box)))
            if not is_real:
                return None if values is None else Copy(box, values, values.box, inverse)
            kept = source.detach().to(view.dtype, copy=True).expand(view.shape)
            strides = [0 if d is None else kept.stride(d) for d in inverse]
            return Given(box, kept.as_strided([len(side) for side in box], strides))

        return self.note(view, step_in)

    def _eye(self, out: Any, rows: int, columns: int) -> bool:
        memory = self.memory_of(out)
        if memory is None or out.shape != (rows, columns):
            return False
        if out.shape == memory.values.shape:
            return self.note(out, lambda box, _: Draw(box, "eye", ()))
        return self._copy(out, torch.eye(rows, columns))

    def _derive(self, func: Any, name: str, args: Any, kwargs: Any) -> torch.Tensor | None:
        """A copy, or arithmetic with numbers, as the source's steps and one more."""
        source = args[0]
        is_copy = name in ("clone", "_to_copy")
        if is_copy:
            is_elsewhere = kwargs.get("device") and kwargs["device"].type != "cpu"
            if is_elsewhere or kwargs.get("layout") not in (None, torch.strided):
                return None
        elif kwargs or not source.is_floating_point() or source.ndim == 0:
            return None
        numbers = () if is_copy else self._numbers_in(func, args)
        if numbers is None or any(isinstance(each, complex) for each in numbers):
            return None
        if name + "_" in INEXACT and not self._is_random(source):
            return None
        if (values := self._shardable_values(source)) is None:
            return None
        like = _like_on_meta(source, kwargs.get("dtype"), kwargs.get("memory_format"))
        values = values.converted(like.dtype)
        return self.new(
            like, values if is_copy else values.then(Arithmetic(values.box, name + "_", numbers))
        )

    def _put_off(self, func: Any, args: Any, kwargs: Any, stream: Stream | None) -> Any:
        """Its results, as tensors without values, or NotImplemented if their sizes are unknown."""
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        written = _written_by(func, args, kwargs)
        is_odd = any(
            storage_of(t) is None or t.is_conj() or t.is_neg() or not t.is_cpu for t in tensors
        )
        if is_odd or not all(self.is_born(each) and each.numel() for each in written):
            return NotImplemented
        stand_ins = {id(each): _on_meta(each) for each in tensors}
        meta_args, meta_kwargs = tree_map(
            lambda each: stand_ins.get(id(each), each), (args, kwargs)
        )
        if any(each.name == "device" and each.kwarg_only for each in func._schema.arguments):
            if kwargs.get("device") == torch.device("meta"):
                return NotImplemented
            meta_kwargs["device"] = torch.device("meta")
        try:
            results = func(*meta_args, **meta_kwargs)
        except (RuntimeError, NotImplementedError):
            return NotImplemented
        originals = {id(stand_ins[id(each)]): each for each in tensors}
        is_resized = any(stand_ins[id(each)].shape != each.shape for each in written)
        fresh = [
            each for each in tree_leaves(results) if each is not None and id(each) not in originals
        ]
        if is_resized or not all(storage_of(each) is not None for each in fresh):
            return NotImplemented

        storages = list(dict.fromkeys(each.untyped_storage() for each in written))
        for each in written:
            self._start_log(each)

        def operand(each: Any) -> Any:
            if memory := self.memory_of(each):
                return View(memory, _on_meta(each))
            return each.detach().clone() if isinstance(each, torch.Tensor) else each

        keywords = {key: value for key, value in kwargs.items() if key != "generator"}
        if "generator" in kwargs:
            keywords["generator"] = None
        before = tuple(self.pending[each] for each in storages)
        operation = Operation(
            next(self.numbers), func, tree_map(operand, (args, keywords)), before, stream
        )
        for place, (storage, memory) in enumerate(zip(storages, before, strict=True)):
            step = Result(memory.values.box, operation, place)
            self.pending[storage] = Memory(memory.values.then(step), memory.stride)
        places = itertools.count(len(storages))

        def result(like: Any) -> Any:
            place = next(places)
            if like is None or id(like) in originals:
                return originals.get(id(like))
            blank = Values.blank(like.shape, like.dtype)
            return self.new(_like_on_meta(like), blank.then(Result(blank.box, operation, place)))

        return tree_map(result, results)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if any(hasattr(each, "__tensor_flatten__") for each in types):
            return NotImplemented
        with torch._C.DisableTorchFunction():
            return self._dispatch(func, args, dict(kwargs or {}))

    def _dispatch(self, func: Any, args: Any, kwargs: dict[str, Any]) -> Any:
        name = func.overloadpacket.__name__
        if kwargs.get("device") and kwargs["device"].type != "meta":
            kwargs["device"] = torch.device("cpu")  # init_module chooses the device
        kwargs.pop("pin_memory", None)
        is_reshaping = torch.Tag.inplace_view in func.tags and not name.startswith("resize")
        if func.is_view or is_reshaping or name in _SIZES_ONLY:
            result = func(*args, **kwargs)
            return self._adopted(result) if name in ("lift_fresh", "set_") else result
        written = _written_by(func, args, kwargs) if func._schema.is_mutable else []
        if any(each.is_meta and storage_of(each) in recorded_storages for each in written):
            raise Error(
                "deferred: it writes to a model of an earlier block; build both in one block"
            )

        kind = name.removeprefix("new_").removesuffix("_like")
        if kind in _CREATIONS and (made := self._create(func, kind, args, kwargs)) is not None:
            return made
        if name == "eye" and self._eye(kwargs.get("out"), args[0], args[-1]):
            return kwargs["out"]
        if (name in _FACTORIES or name in _ARITHMETIC or name == "copy_") and self._write(
            func, name, args, kwargs
        ):
            return args[0]
        is_derived = name in ("clone", "_to_copy") or name + "_" in _ARITHMETIC
        if (
            is_derived
            and self._is_worth_noting(args[0])
            and (made := self._derive(func, name, args, kwargs)) is not None
        ):
            return made
        return self._run(func, args, kwargs, written)

    def _run(self, func: Any, args: Any, kwargs: Any, written: list[torch.Tensor]) -> Any:
        tensors = [each for each in tree_leaves((args, kwargs)) if isinstance(each, torch.Tensor)]
        generators = [
            each for each in (*args, *kwargs.values()) if isinstance(each, torch.Generator)
        ]
        draws = torch.Tag.nondeterministic_seeded in func.tags
        stream = self.stream_for(generators[0] if generators else None) if draws else None
        if stream or (not draws and any(map(self._is_random, tensors))):
            results = self._put_off(func, args, kwargs, stream)
            if results is not NotImplemented:
                return results
        for each in tensors:
            self.make_real(storage_of(each))
        older = {id(each) for each in written}
        return tree_map(
            lambda each: each if id(each) in older else self._adopted(each), func(*args, **kwargs)
        )

    def _adopted(self, value: Any) -> Any:
        if (storage := storage_of(value)) is not None and value.is_cpu:
            self.born.setdefault(storage, next(self.numbers))
        return value


def _like_on_meta(like: torch.Tensor, dtype: Any = None, memory_format: Any = None) -> torch.Tensor:
    """As empty_like, whose kernel for meta is slow Python."""
    dtype = dtype or like.dtype
    if memory_format in (None, torch.preserve_format):
        if _boxes.is_dense(like):
            return torch.empty_strided(like.shape, like.stride(), dtype=dtype, device="meta")
        memory_format = torch.contiguous_format
    return torch.empty(like.shape, dtype=dtype, device="meta", memory_format=memory_format)


def _is_possible(step: Draw, values: Values) -> bool:
    """PyTorch takes some dtypes and parameters that Kindling refuses."""
    try:
        step.recipe(values)
    except (Error, TypeError, OverflowError):
        return False
    return True

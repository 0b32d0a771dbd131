"""What a constructor has done to a tensor, as steps that any rank can repeat on any box of it."""

from __future__ import annotations

import collections
import dataclasses
from collections.abc import Iterator, Mapping
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map

from .. import _core
from .._core import Generator
from . import _boxes
from ._boxes import Box

# PyTorch's own may differ between processors, but hardly ever once rounded from float64.
INEXACT = ("erfinv_", "exp_", "log_")


@dataclasses.dataclass(eq=False)
class Stream:
    """Where a random step draws from: so many calls into the fork of the first tensor to have it."""

    # Its place among all that one recording has done.
    number: int
    # The recorded model, and the tensor's name there.
    root: object = None
    name: str | None = None
    call: int = 0
    is_shared: bool = False
    # The recording's seed, if the constructor has already read the values.
    seed: int | None = None


@dataclasses.dataclass(frozen=True, eq=False)
class Draw:
    """A factory's values for the whole tensor, of which the box is used."""

    box: Box
    factory: str
    arguments: tuple[Any, ...]
    stream: Stream | None = None

    def call_for(self, shape: tuple[int, ...]) -> tuple[Any, tuple[Any, ...]]:
        """The factory's size, if it takes one, and its parameters."""
        return (None, shape) if self.factory == "eye" else ((shape,), self.arguments)

    def recipe(self, of: Values, generator: Generator | None = None) -> _core.Recipe:
        options: dict[str, Any] = {"dtype": of.dtype}
        if self.stream:
            options["generator"] = generator or Generator()
        return _core.make_recipe(self.factory, *self.call_for(of.shape), None, options)

    def write(self, view: torch.Tensor, box: Box, of: Values, replay: Replay) -> None:
        generator = replay.generator(self.stream) if self.stream else None
        _boxes.source_of(self.recipe(of, generator))(view, box)

    def __str__(self) -> str:
        return _call_text(self.factory, self.arguments)


@dataclasses.dataclass(frozen=True, eq=False)
class Given:
    """Values that the constructor has computed, with the box's size."""

    box: Box
    tensor: torch.Tensor

    def write(self, view: torch.Tensor, box: Box, of: Values, replay: Replay) -> None:
        view.copy_(_boxes.part(self.tensor, self.box, box))

    def __str__(self) -> str:
        return "the constructor's values"


@dataclasses.dataclass(frozen=True, eq=False)
class Copy:
    """A box of other values. Dimension d here is dims[d] there, unless it has one element."""

    box: Box
    source: Values
    source_box: Box
    dims: tuple[int | None, ...]

    def write(self, view: torch.Tensor, box: Box, of: Values, replay: Replay) -> None:
        sides, strides = list(self.source_box), [0] * len(self.source_box)
        for d, there in enumerate(self.dims):
            if there is not None:
                first = box[d].start - self.box[d].start
                sides[there] = sides[there][first : first + len(box[d])]
                strides[there] = view.stride(d)
        replay.write(self.source, view.as_strided(list(map(len, sides)), strides), tuple(sides))

    def __str__(self) -> str:
        return f"{self.source}" if len(self.source.steps) == 1 else f"({self.source})"


@dataclasses.dataclass(frozen=True, eq=False)
class Arithmetic:
    """An operation on each element with numbers, such as mul_(0.5)."""

    box: Box
    method: str
    arguments: tuple[Any, ...]

    def write(self, view: torch.Tensor, box: Box, of: Values, replay: Replay) -> None:
        if self.method not in INEXACT:
            getattr(view, self.method)(*self.arguments)
            return
        for piece, _ in _boxes.pieces(view, box, 1 << 18):
            piece.copy_(getattr(piece.to(torch.float64, copy=True), self.method)())

    def __str__(self) -> str:
        return _call_text(self.method, self.arguments)


@dataclasses.dataclass(frozen=True, eq=False)
class Whole:
    """orthogonal_ or sparse_, for which each rank makes this one matrix whole."""

    box: Box
    function: str
    shape: tuple[int, ...]
    arguments: tuple[Any, ...]
    stream: Stream

    def write(self, view: torch.Tensor, box: Box, of: Values, replay: Replay) -> None:
        if self not in replay.made:
            matrix = torch.empty(self.shape, dtype=of.dtype, device="cpu")
            key = f"{self.function} {[(side.start, side.stop) for side in self.box]}"
            generator = replay.generator(self.stream).fork(key)
            _core.initialise_whole(
                self.function, _core.borrow(matrix, True), self.arguments, generator
            )
            replay.made[self] = [matrix.view([len(side) for side in self.box])]
        view.copy_(_boxes.part(replay.made[self][0], self.box, box))

    def __str__(self) -> str:
        return f"{_call_text(self.function, self.arguments)}, made whole"


@dataclasses.dataclass(frozen=True, eq=False)
class Memory:
    """A storage's values at one moment, and their order in it."""

    values: Values
    stride: tuple[int, ...]


@dataclasses.dataclass(frozen=True, eq=False)
class View:
    """An operand. `like` is on meta, and has its dtype, size, strides and offset."""

    memory: Memory
    like: torch.Tensor

    def over(self, base: torch.Tensor) -> torch.Tensor:
        like = self.like
        blank = torch.empty(0, dtype=like.dtype, device="cpu")
        return blank.set_(base.untyped_storage(), like.storage_offset(), like.shape, like.stride())


@dataclasses.dataclass(frozen=True, eq=False)
class Operation:
    """Any other operation with random operands or results. Each rank repeats it whole."""

    number: int
    function: Any
    # Its arguments and keywords, with a View for each tensor that has no values yet.
    operands: tuple[Any, Any]
    written: tuple[Memory, ...]
    stream: Stream | None

    def memories(self) -> list[Memory]:
        views = [each for each in tree_leaves(self.operands) if isinstance(each, View)]
        return list(dict.fromkeys(view.memory for view in views))

    def run(self, replay: Replay) -> list[torch.Tensor]:
        """The storages that it has written, and then its results."""
        bases = {}
        for memory in self.memories():
            values = memory.values
            base = torch.empty_strided(
                values.shape, memory.stride, dtype=values.dtype, device="cpu"
            )
            replay.write(values, base, _boxes.whole(values.shape))
            bases[memory] = base
        arguments, keywords = tree_map(
            lambda each: each.over(bases[each.memory]) if isinstance(each, View) else each,
            self.operands,
        )
        # The last bits of a sum or a factorisation follow the number of threads.
        threads = torch.get_num_threads()
        with torch.random.fork_rng([]):
            if self.stream:
                options = {"generator": replay.generator(self.stream)}
                key = _core.make_recipe("randint", ((),), (0, 1 << 62), None, options)
                torch.default_generator.manual_seed(key[...].item())
            torch.set_num_threads(1)
            try:
                results = self.function(*arguments, **keywords)
            finally:
                torch.set_num_threads(threads)
        return [*(bases[memory] for memory in self.written), *tree_leaves(results)]


@dataclasses.dataclass(frozen=True, eq=False)
class Result:
    """One of the tensors that an Operation gives."""

    box: Box
    operation: Operation
    place: int

    def write(self, view: torch.Tensor, box: Box, of: Values, replay: Replay) -> None:
        view.copy_(_boxes.part(replay.made[self.operation][self.place], self.box, box))

    def __str__(self) -> str:
        return f"the result of {getattr(self.operation.function, '__name__', '')}, made whole"


Step = Draw | Given | Copy | Arithmetic | Whole | Result


def _is_constant_on(step: Step, box: Box) -> bool:
    return isinstance(step, Draw) and step.stream is None and step.box == box


def _call_text(name: str, arguments: tuple[Any, ...]) -> str:
    numbers = [f"{each:.6g}" if isinstance(each, float) else str(each) for each in arguments]
    return f"{name}({', '.join(numbers)})" if numbers else name


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Values:
    """A tensor's content: the steps since it was last overwritten whole."""

    shape: tuple[int, ...]
    dtype: torch.dtype
    steps: tuple[Step, ...]
    unwritten: tuple[Box, ...]
    is_random: bool = False

    @staticmethod
    def blank(shape: Any, dtype: torch.dtype) -> Values:
        return Values(tuple(shape), dtype, (), (_boxes.whole(shape),) if all(shape) else ())

    @staticmethod
    def of(tensor: torch.Tensor) -> Values:
        blank = Values.blank(tensor.shape, tensor.dtype)
        return blank.then(Given(blank.box, tensor))

    @property
    def box(self) -> Box:
        return _boxes.whole(self.shape)

    def then(self, step: Step) -> Values:
        if isinstance(step, Arithmetic):
            return dataclasses.replace(self, steps=(*self.steps, step))
        before = Values.blank(self.shape, self.dtype) if step.box == self.box else self
        if isinstance(step, Draw) and before.steps and _is_constant_on(before.steps[-1], step.box):
            before = dataclasses.replace(before, steps=before.steps[:-1])
        unwritten = [rest for box in before.unwritten for rest in _boxes.without(box, step.box)]
        if isinstance(step, Copy):
            is_random = step.source.is_random
            if any(all(_boxes.overlap(box, step.source_box)) for box in step.source.unwritten):
                unwritten.append(step.box)
        else:
            is_random = isinstance(step, Result) or getattr(step, "stream", None) is not None
        steps = (*before.steps, step)
        return Values(self.shape, self.dtype, steps, (*unwritten,), before.is_random or is_random)

    def converted(self, dtype: torch.dtype) -> Values:
        if dtype == self.dtype:
            return self
        copy = Copy(self.box, self, self.box, tuple(range(len(self.shape))))
        return Values.blank(self.shape, dtype).then(copy)

    def made_in(self, dtype: torch.dtype) -> Values:
        """Drawn in that dtype in the first place, where that gives the same distribution."""
        plain, only = self, self.steps[0] if len(self.steps) == 1 else None
        if isinstance(only, Copy) and dtype == self.dtype and only.source.shape == self.shape:
            is_conversion = only.box == self.box and only.dims == tuple(range(len(self.shape)))
            plain = only.source if is_conversion else self
        is_simple = all(
            isinstance(step, Draw | Whole | Given | Arithmetic)
            and getattr(step, "method", None) not in INEXACT
            and not (getattr(step, "stream", None) and step.stream.is_shared)  # type: ignore[union-attr]
            for step in plain.steps
        )
        is_one_constant = len(plain.steps) == 1 and plain.dtype.itemsize >= dtype.itemsize
        are_reals = all(
            each.is_floating_point and each.itemsize > 1 for each in (dtype, plain.dtype)
        )
        if is_simple and are_reals and (plain.is_random or is_one_constant):
            return dataclasses.replace(plain, dtype=dtype)
        return self.converted(dtype)

    def reshaped(self, shape: Any) -> Values | None:
        """The same steps on another shape, if each treats all elements alike."""
        result = Values.blank(shape, self.dtype)
        for step in self.steps:
            is_draw = isinstance(step, Draw) and step.factory != "eye"
            if step.box != self.box or not (is_draw or isinstance(step, Arithmetic)):
                return None
            result = result.then(dataclasses.replace(step, box=result.box))
        return result

    def ancestry(self) -> Iterator[tuple[Values, Step]]:
        """Its steps and those that they rest on, each once. Chains may be too long to recurse."""
        seen: set[Any] = set()
        unvisited = [(self, step) for step in reversed(self.steps)]
        while unvisited:
            values, step = unvisited.pop()
            if step in seen:
                continue
            seen.add(step)
            yield values, step
            sources = [step.source] if isinstance(step, Copy) else []
            if isinstance(step, Result):
                sources = [memory.values for memory in step.operation.memories()]
            unvisited += reversed([(each, step) for each in sources for step in each.steps])

    def streams(self) -> Iterator[tuple[Step, Stream]]:
        for _, step in self.ancestry():
            owner = step.operation if isinstance(step, Result) else step
            if stream := getattr(owner, "stream", None):
                yield step, stream

    def name_streams(self, root: object, name: str) -> None:
        """Gives this tensor's name to those that have none."""
        calls = 0
        for stream, step in {stream: step for step, stream in self.streams()}.items():
            if stream.name is None:
                stream.root, stream.name, stream.call = root, name, calls
            elif stream.name != name:
                stream.is_shared = True
            calls += not isinstance(step, Whole)

    def __str__(self) -> str:
        def text(step: Step) -> str:
            sides = ", ".join(f"{side.start}:{side.stop}" for side in step.box)
            return str(step) if step.box == self.box else f"{step} on [{sides}]"

        more = [f"{len(self.steps) - 8} more steps"] if len(self.steps) > 8 else []
        return ", then ".join([*map(text, self.steps[:8]), *more]) or "zeros"


def _operations_under(values: Values) -> set[Operation]:
    """Those whose results it copies directly."""
    found = {step.operation for step in values.steps if isinstance(step, Result)}
    return found.union(*(_operations_under(s.source) for s in values.steps if isinstance(s, Copy)))


class Replay:
    """Makes one tensor's values. `paths` has the prefix of each recorded model's names."""

    def __init__(self, seed: int, paths: Mapping[object, str], staging: _boxes.Staging) -> None:
        self._seed, self._paths, self._staging = seed, paths, staging
        self.made: dict[Operation | Whole, list[torch.Tensor]] = {}

    def name_of(self, stream: Stream) -> str:
        return f"{self._paths.get(stream.root, '')}{stream.name}"

    def generator(self, stream: Stream) -> Generator:
        if stream.seed is not None:
            return Generator(stream.seed).fork(stream.number)
        generator = Generator(self._seed).fork(self.name_of(stream))
        for _ in range(stream.call):
            _core.make_recipe("rand", ((),), (), None, {"generator": generator})
        return generator

    def run_operations(self, values: Values) -> None:
        """Before the first write. It keeps a result only until its last use."""
        operations = {step.operation for _, step in values.ancestry() if isinstance(step, Result)}
        inputs = {
            each: set().union(*(_operations_under(memory.values) for memory in each.memories()))
            for each in operations
        }
        uses = collections.Counter(_operations_under(values))
        uses.update(each for used in inputs.values() for each in used)
        for operation in sorted(operations, key=lambda each: each.number):
            self.made[operation] = operation.run(self)
            for each in inputs[operation]:
                uses[each] -= 1
                if not uses[each]:
                    del self.made[each]

    def write(self, values: Values, view: torch.Tensor, box: Box) -> None:
        """What nothing has written becomes zero."""

        def on_host(memory: torch.Tensor, held: Box) -> None:
            if values.unwritten:
                memory.zero_()
            for step in values.steps:
                common = _boxes.overlap(held, step.box)
                if all(common):
                    step.write(_boxes.part(memory, held, common), common, values, self)

        if view.numel():
            self._staging.fill(view, box, values.dtype, on_host)

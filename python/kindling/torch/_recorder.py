"""Watches an initialiser at work on meta tensors, and notes its steps."""

import dataclasses
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode

from . import _boxes
from ._steps import Arithmetic, Copy, Draw, Step, Whole

_FACTORIES = {
    "zero_": "zeros",
    "fill_": "full",
    "normal_": "normal",
    "uniform_": "uniform",
    "bernoulli_": "bernoulli",
    "log_normal_": "log_normal",
    "exponential_": "exponential",
}
_ARITHMETIC = {"add_", "sub_", "mul_", "div_", "neg_", "clamp_", "clamp_min_", "clamp_max_"}
# These skip a meta tensor, or are loops over temporaries, so they are noted when they are called.
_PARAMETERS_OF = {
    "trunc_normal_": ("mean", "std", "a", "b"),
    "orthogonal_": ("gain",),
    "sparse_": ("sparsity", "std"),
    "dirac_": ("groups",),
    "eye_": (),
}


@dataclasses.dataclass(eq=False)
class Record:
    """The steps since a tensor was last overwritten whole."""

    stand_in: torch.Tensor
    steps: list[Step] = dataclasses.field(default_factory=list)
    fault: str | None = None
    changes: int = 0

    def add(self, step: Step) -> None:
        if not isinstance(step, Arithmetic) and step.box == _boxes.whole(self.stand_in.shape):
            self.steps, self.fault = [], None
        self.steps.append(step)


def _is_row_major(view: torch.Tensor) -> bool:
    strides = [stride for size, stride in zip(view.shape, view.stride(), strict=True) if size > 1]
    return strides == sorted(strides, reverse=True)


def _number(value: Any) -> Any:
    is_known = isinstance(value, torch.Tensor) and value.ndim == 0 and not value.is_meta
    return value.item() if is_known else value


def _step_of(
    func: Any, view: torch.Tensor, box: _boxes.Box, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> Step | None:
    name = func.overloadpacket.__name__
    later = func._schema.arguments[len(args) :]
    numbers = (
        *map(_number, args[1:]),
        *(each.default_value for each in later if not each.kwarg_only),
    )
    if name == "copy_":
        if args[1].is_meta or not _is_row_major(view):
            return None
        return Copy(
            box, args[1].detach().clone().expand(view.shape).reshape([len(side) for side in box])
        )
    if any(isinstance(each, torch.Tensor) for each in numbers):
        return None
    if name in _FACTORIES:
        return Draw(box, _FACTORIES[name], numbers)
    return (
        Arithmetic(box, getattr(torch.Tensor, name), numbers)
        if name in _ARITHMETIC and not kwargs
        else None
    )


class Recorder(TorchDispatchMode):
    """It takes over the thread's trace function for good, so it needs a thread of its own."""

    def __init__(self, records: list[Record]) -> None:
        super().__init__()
        self._records = {record.stand_in.untyped_storage(): record for record in records}
        # By identity, since hashing code is slow.
        self._watched = {id(getattr(torch.nn.init, name).__code__): name for name in _PARAMETERS_OF}
        self._is_in_noted_call = False

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # skipping it imports it, which takes a second

    def watch(self, initialiser: Callable[[], object]) -> None:
        self._is_in_noted_call = False
        sys.settrace(self._on_call)  # each time, since Python drops one that has raised
        with self, torch.no_grad():
            initialiser()

    def _record_of(self, value: Any) -> Record | None:
        is_stand_in = isinstance(value, torch.Tensor) and value.is_meta
        return self._records.get(value.untyped_storage()) if is_stand_in else None

    def _note(
        self, view: torch.Tensor, what: str, step_in: Callable[[_boxes.Box], Step | None]
    ) -> None:
        record = self._record_of(view)
        if record is None or view.numel() == 0:
            return
        record.changes += 1
        box = _boxes.box_of_view(view, record.stand_in)
        step = None if box is None else step_in(box)
        if step is None:
            record.fault = f"it uses {what}" + (
                " on a part that is not a box" if box is None else ""
            )
        else:
            record.add(step)

    def _inside_noted_call(self, frame: FrameType, event: str, _: Any) -> Any:
        self._is_in_noted_call = event != "return"
        return self._inside_noted_call

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        name = self._watched.get(id(frame.f_code))
        if name is None or self._is_in_noted_call:
            return None
        view = frame.f_locals["tensor"]
        if self._record_of(view) is None:
            return None
        arguments = tuple(_number(frame.f_locals[key]) for key in _PARAMETERS_OF[name])

        def step_in(box: _boxes.Box) -> Step | None:
            if name == "trunc_normal_":
                return Draw(box, "trunc_normal", arguments)
            if not _is_row_major(view):
                return None
            if name != "eye_":
                return Whole(box, name, tuple(view.shape), arguments)
            is_corner = all(side.start == 0 for side in box) and view.ndim == len(box) == 2
            if is_corner and tuple(map(len, box)) == view.shape:
                return Draw(box, "eye", ())
            return Copy(box, torch.eye(*view.shape).view([len(side) for side in box]))

        self._note(view, name, step_in)
        self._is_in_noted_call = True
        return self._inside_noted_call

    def __torch_dispatch__(
        self,
        func: Any,
        types: Any,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        written: list[Any] = []
        for place, parameter in enumerate(func._schema.arguments):
            if parameter.alias_info is not None and parameter.alias_info.is_write:
                value = args[place] if place < len(args) else kwargs.get(parameter.name)
                written += value if isinstance(value, list | tuple) else [value]
        changed = [view for view in written if self._record_of(view)]
        if not changed:
            if torch.Tag.nondeterministic_seeded in func.tags:
                raise RuntimeError(f"{func} draws from PyTorch's generator into a temporary")
            return func(*args, **kwargs)
        is_in_place = len(written) == 1 and args and args[0] is written[0]

        def step_in(box: _boxes.Box) -> Step | None:
            return _step_of(func, args[0], box, args, kwargs) if is_in_place else None

        if not self._is_in_noted_call:
            for view in changed:
                self._note(view, str(func), step_in)
        if is_in_place and torch.Tag.inplace_view not in func.tags:
            return args[0]
        return func(*args, **kwargs)

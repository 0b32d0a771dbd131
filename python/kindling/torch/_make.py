"""A factory's call, into memory that PyTorch has allocated."""

from typing import Any

import torch

from .. import _core, _foreign
from .._core import Error

_DTYPES = [getattr(torch, each.name) for each in _core.dtype]
_OURS = dict(zip(_DTYPES, _core.dtype, strict=True))
_LAYOUTS = [getattr(torch, each.name) for each in _core.layout]


def make(
    function: str, sizes: Any, arguments: tuple[Any, ...], like: Any, options: dict[str, Any]
) -> torch.Tensor:
    placement = {}
    if options:
        if like is None and options.get("out") is not None:
            return _make_into(options.pop("out"), function, sizes, arguments, options)
        placement = {
            key: options.pop(key)
            for key in ("device", "pin_memory")
            if options.get(key) is not None
        }
        if options.get("dtype") in _OURS:
            options["dtype"] = _OURS[options["dtype"]]
    is_meta = False
    if sizes is None:
        for given in (like, *arguments):
            if isinstance(given, torch.Tensor):
                placement.setdefault("device", given.device)
                is_meta = torch.device(placement["device"]).type == "meta"
                break

    planned = _core.Planned(
        function, sizes, arguments, like, options, _OURS[torch.get_default_dtype()], is_meta
    )
    shape, strides, dtype, layout = planned.geometry()
    if layout:
        result = torch.zeros(shape, dtype=_DTYPES[dtype], layout=_LAYOUTS[layout], **placement)
    else:
        result = torch.empty_strided(shape, strides, dtype=_DTYPES[dtype], **placement)
        if result.is_cpu:
            planned.fill(result.data_ptr())
        elif not result.is_meta and not function.startswith("empty"):
            staged = torch.empty_like(result, device="cpu")
            planned.fill(staged.data_ptr())
            result.copy_(staged)
    return result.requires_grad_() if options and options.get("requires_grad") else result


def is_shareable(tensor: torch.Tensor) -> bool:
    return bool(tensor.is_cpu and not tensor.is_conj() and not tensor.is_neg())


def _make_into(
    out: Any, function: str, sizes: Any, arguments: tuple[Any, ...], options: dict[str, Any]
) -> torch.Tensor:
    if not isinstance(out, torch.Tensor):
        raise TypeError(
            f"{function}(): argument 'out' must be a torch.Tensor, not {type(out).__name__}"
        )
    device = options.pop("device", None)
    if device is not None and torch.empty(0, device=device).device != out.device:
        raise Error(f"{function}: device is {device}, but out has {out.device}")
    if options.pop("pin_memory", False) and not out.is_pinned():
        raise Error(f"{function}: pin_memory is set, but out is not pinned")
    if out.requires_grad and torch.is_grad_enabled():
        raise Error(
            f"{function}: out requires grad, and writing to it is not recorded; use torch.no_grad()"
        )

    # A meta twin takes the library's checks, and its new size, before anything changes.
    twin = _core.make_tensor(
        function, sizes, arguments, None, options | {"out": _foreign.prototype_of(out)}
    )
    if out.layout != torch.strided:
        torch.zeros(twin.shape, out=out)
    else:
        if out.shape != twin.shape:
            out.resize_(twin.shape)
        if not out.is_meta:
            host = out if is_shareable(out) else torch.empty_like(out, device="cpu")
            _core.make_tensor(function, sizes, arguments, None, options | {"out": host})
            if host is not out:
                out.copy_(host)
    return out.requires_grad_() if options.get("requires_grad") else out

"""A factory's call, into memory that PyTorch has allocated."""

from typing import Any

import torch

from .. import _core, _foreign
from .._core import Error

_OURS = {getattr(torch, each.name): each for each in _core.dtype}
_make_new = _core.TorchMaker(torch, tuple(_OURS)).make


def make(
    function: str, sizes: Any, arguments: tuple[Any, ...], like: Any, options: dict[str, Any]
) -> torch.Tensor:
    placement = {}
    if options:
        if like is None and options.get("out") is not None:
            return _make_into(options.pop("out"), function, sizes, arguments, options)
        for key in ("device", "pin_memory"):
            if options.get(key) is not None:
                placement[key] = options.pop(key)
        if (dtype := options.get("dtype")) in _OURS:
            options["dtype"] = _OURS[dtype]
    is_meta = False
    if sizes is None:
        for given in (like, *arguments):
            if isinstance(given, torch.Tensor):
                placement.setdefault("device", given.device)
                is_meta = torch.device(placement["device"]).type == "meta"
                break
    return _make_new(function, sizes, arguments, like, options, placement, is_meta)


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

"""A factory's call. An eager one goes straight into memory that PyTorch has allocated."""

from typing import Any, Unpack

import torch
from torch._C import (
    _are_functorch_transforms_active,
    _is_torch_function_mode_enabled,
    _is_tracing,
    _len_torch_dispatch_stack,
)
from torch.compiler import is_dynamo_compiling

from .. import _core, _foreign
from .._core import Error, normals_are_few, zeros_are_few
from .._factories import Factories
from .._options import Array, LikeOptions, Size, SizedOptions, SizedRandomOptions
from . import _operations


def _new_key() -> torch.Tensor:
    with torch.inference_mode(False):
        return torch.empty((), dtype=torch.int64, device="cpu")


_maker = _core.TorchMaker(torch, tuple(_operations.OUR_DTYPES), _new_key)
_make_new = _maker.make
_PLAIN = (torch.Tensor, torch.nn.Parameter)
_NO_PLACEMENT: dict[str, Any] = {}


def _is_watched() -> bool:
    """Whether a tracer, a transform or a mode must see what the call does."""
    return bool(
        _len_torch_dispatch_stack()
        or _are_functorch_transforms_active()
        or _is_tracing()
        or (_is_torch_function_mode_enabled() and _operations.is_being_captured())
    )


def make(
    function: str, sizes: Any, arguments: tuple[Any, ...], like: Any, options: dict[str, Any]
) -> torch.Tensor:
    if is_dynamo_compiling() or _is_watched():
        return _operations.make(function, sizes, arguments, like, options)
    if not options and sizes is not None:
        result: torch.Tensor | None = _make_new(
            function, sizes, arguments, None, options, _NO_PLACEMENT, False
        )
        if result is not None:
            return result
    if _is_only_pytorchs(function, like, options):
        return _operations.make(function, sizes, arguments, like, options)
    if _operations.is_random(function):
        options["generator"] = _operations.generator_for(options.get("generator"))
    elif "generator" in options:
        raise TypeError(f"{function}() got an unexpected keyword argument 'generator'")
    if like is None and options.get("out") is not None:
        return _make_into(options.pop("out"), function, sizes, arguments, options)
    return _make_placed(function, sizes, arguments, like, options)


def _is_only_pytorchs(function: str, like: Any, options: dict[str, Any]) -> bool:
    """Whether the result has a dtype, a class or a sparse form that Kindling's tensors lack."""
    model = like if like is not None else options.get("out")
    dtype = options.get("dtype") or getattr(model, "dtype", None)
    if isinstance(dtype, torch.dtype) and dtype not in _operations.OUR_DTYPES:
        return True
    if not isinstance(like, torch.Tensor):
        return False
    is_plain = type(like) in _PLAIN and not like.is_nested
    return not is_plain or (
        like.layout != torch.strided and function in ("zeros_like", "empty_like")
    )


def _make_placed(
    function: str, sizes: Any, arguments: tuple[Any, ...], like: Any, options: dict[str, Any]
) -> torch.Tensor:
    placement = {
        key: options.pop(key) for key in ("device", "pin_memory") if options.get(key) is not None
    }
    is_meta = False
    if sizes is None:
        for given in (like, *arguments):
            if isinstance(given, torch.Tensor):
                placement.setdefault("device", given.device)
                is_meta = torch.device(placement["device"]).type == "meta"
                break
    if isinstance(options.get("dtype"), torch.dtype):
        options["dtype"] = _operations.OUR_DTYPES[options["dtype"]]
    call = (function, sizes, arguments, like, options, placement, is_meta)
    if not isinstance(options.get("generator"), torch.Generator):
        result: torch.Tensor = _make_new(*call)
        return result
    generator = options.pop("generator")
    result = _maker.make_blank(*call)
    _operations.draw_into(result.detach(), function, arguments, generator)
    return result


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
    if out.is_inference() and not torch.is_inference_mode_enabled():
        raise Error(f"{function}: out is an inference tensor, which only inference mode may write")

    # A meta twin takes the library's checks, and its new size, before anything changes.
    generator = options.get("generator")
    if isinstance(generator, torch.Generator):
        del options["generator"]
    twin = _core.make_tensor(
        function, sizes, arguments, None, options | {"out": _foreign.prototype_of(out)}
    )
    if out.layout != torch.strided:
        torch.zeros(twin.shape, out=out)
    else:
        if out.shape != twin.shape or isinstance(generator, torch.Generator):
            # An argument may be out itself.
            arguments = tuple(a.clone() if isinstance(a, torch.Tensor) else a for a in arguments)
        if out.shape != twin.shape:
            out.resize_(twin.shape)
        if isinstance(generator, torch.Generator):
            _operations.draw_into(out.detach(), function, arguments, generator)
        elif not out.is_meta:
            if generator is None and _operations.is_random(function):
                generator = _core.Generator(int(_operations.new_key(None)))
            _operations.fill(out, function, arguments, generator)
    return out.requires_grad_() if options.get("requires_grad") else out


factories = Factories(make)


# Up to 32 MiB, PyTorch's own zeros take less time than a call of ours. A call that it refuses
# may have one of our spellings, and otherwise gets our error.


_zeros, _zeros_like, _randn = torch.zeros, torch.zeros_like, torch.randn


def zeros(*sizes: Size, **options: Unpack[SizedOptions]) -> torch.Tensor:
    """Zeros."""
    if not is_dynamo_compiling() and zeros_are_few(sizes) and "out" not in options:
        try:
            return _zeros(*sizes, **options) if options else _zeros(*sizes)
        except (TypeError, RuntimeError):
            pass
    return factories.zeros(*sizes, **options)


def zeros_like(input: Array, **options: Unpack[LikeOptions]) -> torch.Tensor:
    """Zeros, with the input's size and, by default, its other properties."""
    try:
        if type(input) in _PLAIN and not is_dynamo_compiling() and input.nbytes < 32 << 20:
            return _zeros_like(input, **options) if options else _zeros_like(input)
    except (TypeError, RuntimeError):
        pass
    return factories.zeros_like(input, **options)


# Before that, Dynamo makes any question about a symbolic size a condition of its graph.
_ASKS_WITHOUT_GUARD = torch.__version__ >= "2.8"


def _normals_are_few_in_graph(sizes: Any) -> bool:
    from torch.fx.experimental.symbolic_shapes import statically_known_true

    count = 1
    for size in sizes[0] if len(sizes) == 1 and isinstance(sizes[0], (tuple, list)) else sizes:
        if not isinstance(size, int):
            return False
        count = count * size
    is_keyed = len(sizes) > 0 and _operations.default_engine() == "xorshift64"
    is_few = count <= _core.few_normals
    return is_keyed and (statically_known_true(is_few) if _ASKS_WITHOUT_GUARD else is_few)


def _suit_pytorchs_randn(options: Any) -> bool:
    """Whether it gives for them just what ours would, but for the values."""
    for key, value in options.items():
        is_real = key == "dtype" and isinstance(value, torch.dtype) and value.is_floating_point
        if not (is_real or key in ("device", "requires_grad")):
            return False
    return True


def randn(*sizes: Size, **options: Unpack[SizedRandomOptions]) -> torch.Tensor:
    """Standard normals."""
    # PyTorch draws a few of them in less time than a key takes.
    is_compiling = is_dynamo_compiling()
    if _normals_are_few_in_graph(sizes) if is_compiling else normals_are_few(sizes):
        if not options:
            return _randn(*sizes)
        if _suit_pytorchs_randn(options):
            return _randn(*sizes, **options)
    elif not (is_compiling or options or _is_watched()):
        result: torch.Tensor | None = _make_new(
            "randn", sizes, (), None, options, _NO_PLACEMENT, False
        )
        if result is not None:
            return result
    return factories.randn(*sizes, **options)


def manual_seed(seed: int) -> _core.Generator:
    """Seeds PyTorch's generators and Kindling's default one, and returns the latter."""
    generator = _core.manual_seed(seed)
    torch.manual_seed(seed)
    return generator


def seed() -> int:
    """Seeds them from the system's entropy, and returns the seed."""
    return manual_seed(_core.seed()).initial_seed()

"""Other libraries' arrays as Tensors. DLPack alone would drop what PyTorch keeps beside the memory."""

import sys
from typing import Any

from . import _core
from ._core import Error, Tensor


def _is_torch(value: Any) -> bool:
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return False
    if hasattr(value, "__tensor_flatten__"):
        raise TypeError(
            f"expected a plain tensor, got a {type(value).__name__}; pass its local tensor"
        )
    return True


def _is_numpy(value: Any) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(value, numpy.ndarray | numpy.generic)


def _refuse_mask(value: Any) -> None:
    of_numpy, of_torch = sys.modules.get("numpy.ma"), sys.modules.get("torch.masked")
    if (of_numpy and isinstance(value, of_numpy.MaskedArray) and of_numpy.is_masked(value)) or (
        of_torch and isinstance(value, of_torch.MaskedTensor)
    ):
        raise TypeError("Kindling has no masked values; say what they should be, as with filled()")


def as_lists(value: Any) -> Any:
    """An array as nested lists, and another library's number as Python's."""
    _refuse_mask(value)
    return value.tolist() if hasattr(value, "tolist") else value


def prototype_of(value: Any) -> Tensor:
    """A meta Tensor with the same size, strides, dtype and layout."""
    if _is_torch(value):
        stride = value.stride() if str(value.layout) == "torch.strided" else None
        return _core.stand_in(value.shape, stride, value.dtype, value.layout)
    if _is_numpy(value):
        stride = [abs(step) // value.itemsize for step in value.strides]
        return _core.stand_in(value.shape, stride, value.dtype.name, "strided")
    return (
        prototype_of(values_of(value))
        if not isinstance(value, Tensor)
        else _core.stand_in(value.shape, value.stride(), value.dtype, value.layout)
    )


def values_of(value: Any) -> Tensor:
    """To read only. It is a copy where the memory by itself would say something else."""
    if isinstance(value, Tensor):
        return value
    if isinstance(value, list | tuple | range):
        from ._given import tensor

        return tensor(value)
    _refuse_mask(value)
    if _is_torch(value):
        if value.is_meta:
            return prototype_of(value)
        value = value.detach().to_dense().cpu().resolve_conj().resolve_neg()
    elif _is_numpy(value):
        odd = any(step < 0 or step % value.itemsize for step in value.strides)
        if odd or not (value.ndim and value.dtype.isnative and value.flags.aligned):
            value = sys.modules["numpy"].array(value, value.dtype.newbyteorder("="), order="C")
    return _core.borrow(value, writable=False)


def to_share(value: Any) -> Tensor:
    _refuse_mask(value)
    if _is_torch(value):
        if value.is_conj() or value.is_neg():
            raise Error(
                "this tensor's memory holds its conjugate or negative; use resolve_conj() and resolve_neg()"
            )
        if value.requires_grad:
            raise Error(
                "PyTorch cannot record what is done to a tensor that requires grad; use detach()"
            )
        if not value.is_cpu or str(value.layout) != "torch.strided":
            raise Error(
                f"expected a strided tensor on the host, got {value.layout} on {value.device}"
            )
    return _core.borrow(value, writable=True)


def to_write(value: Any) -> Tensor:
    if (
        _is_torch(value)
        and value.is_inference()
        and not sys.modules["torch"].is_inference_mode_enabled()
    ):
        raise Error("out is an inference tensor, which only inference mode may write")
    if _is_torch(value) and not sys.modules["torch"].is_grad_enabled():
        value = value.detach()
    return to_share(value)


def note_written(value: Any) -> None:
    """Lets PyTorch's autograd see that a tensor it has saved has changed."""
    if _is_torch(value):
        sys.modules["torch"].autograd.graph.increment_version(value)

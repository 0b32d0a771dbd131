#!/usr/bin/env python3
"""Loads a Kindling file as a PyTorch state_dict. Usage: load_state_dict.py FILE.h5"""

import sys
from typing import Any

import h5py
import numpy as np


def read_array(dataset: h5py.Dataset) -> Any:
    """The dataset's values; for bfloat16, which h5py would widen to float32, their bits."""
    if dataset.attrs.get("dtype") != "bfloat16":
        return dataset[...]
    bits = np.empty(dataset.shape, np.uint16)
    # Reading with the file's own type converts nothing.
    dataset.id.read(h5py.h5s.ALL, h5py.h5s.ALL, bits, mtype=dataset.id.get_type())
    return bits


def load_state_dict(path: str) -> dict[str, Any]:
    """Groups become prefixes, as modules do: "layer/weight" is "layer.weight"."""
    import torch

    def dense(dataset: h5py.Dataset) -> Any:
        tensor = torch.from_numpy(read_array(dataset))
        return tensor.view(torch.bfloat16) if dataset.attrs.get("dtype") == "bfloat16" else tensor

    def collect(group: h5py.Group, prefix: str) -> None:
        for name, item in group.items():
            if prefix + name in state:
                raise ValueError(f"two tensors would both be named {prefix + name}")
            if isinstance(item, h5py.Dataset):
                state[prefix + name] = dense(item)
            elif "layout" in item.attrs:
                make = getattr(torch, item.attrs["layout"] + "_tensor")
                parts = {part: dense(item[part]) for part in item}
                state[prefix + name] = make(
                    **parts, size=item.attrs["size"].tolist(), check_invariants=True
                )
            else:
                collect(item, f"{prefix}{name}.")

    state: dict[str, Any] = {}
    with h5py.File(path, "r") as file:
        collect(file, "")
    return state


if __name__ == "__main__":
    for key, value in load_state_dict(sys.argv[1]).items():
        print(key, value.dtype, tuple(value.shape))

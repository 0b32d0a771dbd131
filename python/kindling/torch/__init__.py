"""The factories as PyTorch operations, and models that start the same on any mesh.

The keywords are PyTorch's, as are the default dtype, device and generator. Any other name, such as
float32 or nn, is PyTorch's too, so `import kindling.torch as torch` works.
"""

from typing import Any

import torch as _torch

from .._core import Generator as Generator
from .._core import set_default_engine as set_default_engine
from ._deck import write_deck as write_deck
from ._deferred import deferred as deferred
from ._init import init_module as init_module
from ._init import init_plan as init_plan
from ._load import load_into as load_into
from ._make import factories as _factories
from ._make import manual_seed as manual_seed
from ._make import randn as randn
from ._make import seed as seed
from ._make import zeros as zeros
from ._make import zeros_like as zeros_like

ones = _factories.ones
empty = _factories.empty
rand = _factories.rand
full = _factories.full
randint = _factories.randint
randperm = _factories.randperm
normal = _factories.normal
embedding = _factories.embedding
uniform = _factories.uniform
bernoulli = _factories.bernoulli
trunc_normal = _factories.trunc_normal
log_normal = _factories.log_normal
exponential = _factories.exponential
poisson = _factories.poisson
gaussian_field = _factories.gaussian_field
arange = _factories.arange
linspace = _factories.linspace
logspace = _factories.logspace
eye = _factories.eye
xavier_uniform = _factories.xavier_uniform
xavier_normal = _factories.xavier_normal
kaiming_uniform = _factories.kaiming_uniform
kaiming_normal = _factories.kaiming_normal
ones_like = _factories.ones_like
empty_like = _factories.empty_like
rand_like = _factories.rand_like
randn_like = _factories.randn_like
full_like = _factories.full_like
randint_like = _factories.randint_like


def __getattr__(name: str) -> Any:
    if name.startswith("__") and name != "__version__":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(_torch, name)

"""The factories, giving torch.Tensors, and models that start the same on any mesh.

The keywords are PyTorch's, as are the default dtype and device. Generators are Kindling's.
"""

from .._core import Generator as Generator
from .._core import initial_seed as initial_seed
from .._core import manual_seed as manual_seed
from .._core import seed as seed
from .._core import set_default_engine as set_default_engine
from .._factories import Factories as _Factories
from ._deck import write_deck as write_deck
from ._init import init_module as init_module
from ._load import load_into as load_into
from ._make import make as _make

_factories = _Factories(_make)
zeros = _factories.zeros
ones = _factories.ones
empty = _factories.empty
rand = _factories.rand
randn = _factories.randn
full = _factories.full
randint = _factories.randint
randperm = _factories.randperm
normal = _factories.normal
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
zeros_like = _factories.zeros_like
ones_like = _factories.ones_like
empty_like = _factories.empty_like
rand_like = _factories.rand_like
randn_like = _factories.randn_like
full_like = _factories.full_like
randint_like = _factories.randint_like

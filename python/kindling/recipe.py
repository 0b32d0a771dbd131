"""The factories, giving a Recipe: a tensor without storage, of which any part can be made alone.

Their keywords are generator, dtype, layout and memory_format.
"""

from . import _core
from ._factories import Factories as _Factories

_factories = _Factories(_core.make_recipe)
zeros = _factories.zeros
ones = _factories.ones
empty = _factories.empty
rand = _factories.rand
randn = _factories.randn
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
zeros_like = _factories.zeros_like
ones_like = _factories.ones_like
empty_like = _factories.empty_like
rand_like = _factories.rand_like
randn_like = _factories.randn_like
full_like = _factories.full_like
randint_like = _factories.randint_like

"""PyTorch's tensor factories, with the same bits on any ranks, threads or devices.

Every factory takes the keywords dtype, layout, device, requires_grad, pin_memory and
memory_format; the random ones generator; and all but the _like forms out. kindling.recipe has the
same factories without storage, and kindling.torch the same for torch.Tensor.
"""

from . import _core
from . import recipe as recipe
from ._core import Error as Error
from ._core import Generator as Generator
from ._core import Recipe as Recipe
from ._core import Tensor as Tensor
from ._core import __version__ as __version__
from ._core import available_devices as available_devices
from ._core import default_generator as default_generator
from ._core import dtype as dtype
from ._core import empty_cache as empty_cache
from ._core import get_default_device as get_default_device
from ._core import get_default_dtype as get_default_dtype
from ._core import get_num_threads as get_num_threads
from ._core import initial_seed as initial_seed
from ._core import layout as layout
from ._core import manual_seed as manual_seed
from ._core import memory_format as memory_format
from ._core import seed as seed
from ._core import set_default_device as set_default_device
from ._core import set_default_dtype as set_default_dtype
from ._core import set_default_engine as set_default_engine
from ._core import synchronize as synchronize
from ._factories import Factories as _Factories
from ._files import Block as Block
from ._files import Item as Item
from ._files import read as read
from ._files import run as run
from ._files import write as write
from ._given import empty_strided as empty_strided
from ._given import from_dlpack as from_dlpack
from ._given import tensor as tensor

_factories = _Factories(_core.make_tensor)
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

bool = dtype.bool
uint8 = dtype.uint8
uint16 = dtype.uint16
uint32 = dtype.uint32
uint64 = dtype.uint64
int8 = dtype.int8
int16 = dtype.int16
int32 = dtype.int32
int64 = dtype.int64
float16 = dtype.float16
bfloat16 = dtype.bfloat16
float32 = dtype.float32
float64 = dtype.float64
complex64 = dtype.complex64
complex128 = dtype.complex128
half, float, double, int, long = float16, float32, float64, int32, int64

strided = layout.strided
sparse_coo = layout.sparse_coo
sparse_csr = layout.sparse_csr
contiguous_format = memory_format.contiguous_format
preserve_format = memory_format.preserve_format
channels_last = memory_format.channels_last
channels_last_3d = memory_format.channels_last_3d

// bernoulli of a tensor of probabilities, whose keywords are PyTorch's few.

#include <kindling/factories/factories.hpp>

#include "base/fail.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {

Tensor bernoulli(const Tensor& p, const BernoulliOptions& options) {
  detail::require_strided("bernoulli", p);
  if (!is_floating_point(p.dtype()))
    detail::fail("bernoulli", "expected floating-point probabilities, got ", p.dtype());
  detail::checked_bytes("bernoulli", p.sizes(), float64);
  return bernoulli(p, p.sizes(),
                   {.generator = options.generator, .out = options.out, .device = p.device()});
}

}  // namespace kindling

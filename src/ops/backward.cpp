// Tensor's methods for asking for gradients, and for getting them.

#include <kindling/factories/factories.hpp>
#include <kindling/ops/ops.hpp>
#include <kindling/tensor/grad_mode.hpp>

#include "backend/profiling.hpp"
#include "base/fail.hpp"
#include "ops/recording.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {

using detail::fail;

const Tensor& Tensor::requires_grad_(bool requires_grad) const {
  if (!is_leaf()) {
    if (requires_grad) return *this;
    fail("requires_grad_", "only a leaf can stop requiring grad; use detach()");
  }
  if (requires_grad) {
    detail::require_differentiable("requires_grad_", dtype());
    impl_->base = {};
    impl_->unrecorded = false;
  }
  impl_->requires_grad = requires_grad;
  return *this;
}

Tensor Tensor::grad() const { return impl().node ? impl_->node->grad : Tensor(); }

void Tensor::reset_grad() const {
  if (impl().node) impl_->node->grad = {};
}

void Tensor::backward(const BackwardOptions& options) const {
  if (numel() != 1) {
    fail("backward", "expected a scalar, got size ", sizes(), "; reduce it or pass a gradient");
  }
  backward(ones(sizes(), {.dtype = dtype(), .device = device()}), options);
}

void Tensor::backward(const Tensor& gradient, const BackwardOptions& options) const {
  const detail::Region region("backward");
  if (!requires_grad()) fail("backward", "the tensor does not require grad, so it has no graph");
  detail::require_real_gradient("backward", *this);
  detail::require_strided("backward", gradient);
  if (gradient.sizes() != sizes()) {
    fail("backward", "expected a gradient of size ", sizes(), ", got ", gradient.sizes());
  }
  if (impl_->is_outdated_view() && !is_grad_enabled()) {
    fail("backward", "the base of this view has changed; call backward() outside NoGradGuard");
  }
  detail::propagate(*detail::node_of(*this), gradient.detach().to(dtype()).to(device()),
                    options.retain_graph,
                    [](const Tensor& first, const Tensor& second) { return first + second; });
}

}  // namespace kindling

// Fills a tensor in place, resizing it as PyTorch does an `out`.

#include "factories/refill.hpp"

#include "backend/runtime.hpp"
#include "base/fail.hpp"
#include "fill/copy.hpp"
#include "random/generator.hpp"
#include "recipe/materialize.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {
namespace {

/// Everything that can refuse the call comes before the first change.
void fill_existing(const Tensor& tensor, Plan& plan, const std::optional<Generator>& generator) {
  if (!plan.source->constant()) require_separate_elements(plan.function, tensor);
  if (!tensor.device().is_meta()) require_kokkos(plan.function);
  plan.follow(tensor.strides());
  bind_for(tensor.device(), plan, generator);
  fill_tensor(tensor, plan, {.extent = plan.sizes});
  ++tensor.impl().storage->version;
}

/// As in PyTorch the storage grows in place, so that its other views stay its views.
void resize_and_fill(const Tensor& out, Plan& plan, const std::optional<Generator>& generator) {
  TensorImpl& impl = out.impl();
  Storage& storage = *impl.storage;
  const std::int64_t needed = (impl.offset + product(plan.sizes)) * out.element_size();
  if (out.requires_grad()) fail(plan.function, "cannot resize an out that requires grad");
  if (!storage.resizable) {
    fail(plan.function, "expected an out of size ", plan.sizes, ", got ", out.sizes(),
         " over memory that Kindling does not own");
  }
  if (product(plan.sizes) > 0 && needed > storage.allocation.bytes) {
    const Tensor larger = new_contiguous(plan.function, {needed}, uint8, storage.placement);
    const Tensor old_bytes = alias(out, {storage.allocation.bytes}, {1}, 0);
    old_bytes.impl().dtype = uint8;
    copy_elements(alias(larger, old_bytes.sizes(), {1}, 0), old_bytes);
    storage.allocation = larger.impl().storage->allocation;
  }
  fill_existing(alias(out, plan.sizes, plan.strides, impl.offset), plan, generator);
  impl.sizes = plan.sizes;
  impl.strides = plan.strides;
}

void refill_sparse(const Tensor& out, const Plan& plan) {
  TensorImpl& impl = out.impl();
  const Tensor zeros = allocate_for(plan, plan.sizes, {}, impl.storage->placement);
  zeros.impl().storage->version = ++impl.storage->version;
  impl.storage = zeros.impl().storage;
  impl.parts = zeros.impl().parts;
  impl.sizes = plan.sizes;
}

}  // namespace

void bind_for(Device device, Plan& plan, const std::optional<Generator>& generator) {
  if (!plan.factory->random || device.is_meta()) return;
  const Generator& chosen = generator ? *generator : default_generator();
  LockedState(chosen)->require_usable(plan.function, device);
  plan.bind(chosen);
}

void refill(const Tensor& tensor, Plan& plan, const std::optional<Generator>& generator) {
  if (tensor.layout() != strided) {
    refill_sparse(tensor, plan);
  } else if (tensor.sizes() == plan.sizes) {
    fill_existing(tensor, plan, generator);
  } else {
    resize_and_fill(tensor, plan, generator);
  }
}

}  // namespace kindling::detail

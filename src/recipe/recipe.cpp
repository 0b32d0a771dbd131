// Recipe's properties, and the checks before a box of it is made.

#include <kindling/recipe/recipe.hpp>
#include <kindling/tensor/grad_mode.hpp>

#include "backend/gpu.hpp"
#include "backend/profiling.hpp"
#include "backend/runtime.hpp"
#include "base/fail.hpp"
#include "recipe/materialize.hpp"
#include "tensor/box.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {

std::string_view Recipe::factory() const { return plan_->factory->name; }
const Shape& Recipe::sizes() const { return plan_->sizes; }
std::int64_t Recipe::numel() const { return detail::product(sizes()); }
std::int64_t Recipe::nbytes() const {
  return layout() == strided ? numel() * element_size(dtype()) : 0;
}
DType Recipe::dtype() const { return plan_->dtype; }
Layout Recipe::layout() const { return plan_->layout; }
bool Recipe::is_constant() const { return plan_->source->constant().has_value(); }
bool Recipe::is_reproducible() const { return plan_->source->repeats(); }

Tensor Recipe::materialize(const PlacementOptions& options) const {
  return materialize({.extent = sizes()}, options);
}

Tensor Recipe::materialize(const Box& box, const PlacementOptions& options) const {
  const detail::Region region("materialize");
  const Device device = options.device.value_or(get_default_device());
  detail::check_box("materialize", sizes(), box);
  if (options.requires_grad) detail::require_differentiable("materialize", dtype());
  if (!device.is_meta()) plan_->source->require_usable("materialize", device);
  Shape strides = plan_->strides;
  if (layout() == strided && box.extent != sizes()) {
    detail::checked_bytes("materialize", box.extent, dtype());
    strides = plan_->contiguous ? detail::row_major_strides(box.extent)
                                : detail::strides_in_order(box.extent, strides);
  }
  Tensor result = detail::on_behalf_of("materialize", [&] {
    return detail::allocate_for(*plan_, box.extent, strides, {device, options.pin_memory});
  });
  detail::fill_new(result, *plan_, box);
  result.impl().requires_grad = options.requires_grad;
  return result;
}

void Recipe::materialize_into(const Tensor& out, const Box& box) const {
  detail::require_strided("materialize_into", out);
  if (out.requires_grad() && is_grad_enabled()) {
    detail::fail("materialize_into", "out requires grad; use NoGradGuard");
  }
  if (out.device().is_meta()) return;
  detail::fill_memory("materialize_into", detail::executor_for(out.device()),
                      detail::memory_of(out), *this, box);
  ++out.impl().storage->version;
}

void detail::fill_memory(std::string_view function, Executor executor, const Memory& memory,
                         const Recipe& recipe, const Box& box) {
  require_kokkos(function);
  const Region region(function);
  const Plan& plan = recipe.plan();
  check_box(function, plan.sizes, box);
  if (memory.sizes != box.extent) {
    fail(function, "the box has extent ", box.extent, ", but the memory has size ", memory.sizes);
  }
  require_fillable(function, executor, memory, plan);
  materialize(executor, memory, plan, box);
}

}  // namespace kindling

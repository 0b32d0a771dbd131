// Applies a factory's rule, and then the layout and memory format.

#include "recipe/plan.hpp"

#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "random/engine.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {

void Plan::bind(const Generator& generator) {
  if (!factory->random) return;
  source->require_engine(function, row_of(generator.engine()), *this);
  source->bind(generator, *this);
}

Plan make_plan(const Factory& factory, const Call& call, std::optional<DType> dtype, Layout layout,
               std::optional<MemoryFormat> memory_format) {
  const StandardFloatMode float_mode;
  Plan plan;
  plan.function = call.function;
  plan.factory = &factory;
  plan.arguments = call.arguments;
  plan.sizes = call.sizes;
  plan.dtype = dtype ? *dtype : factory.default_dtype(call.arguments);
  plan.layout = layout;
  checked_numel(plan.function, plan.sizes);
  factory.rule(plan);

  const MemoryFormat format = memory_format.value_or(contiguous_format);
  if (layout == strided) {
    checked_bytes(plan.function, plan.sizes, plan.dtype);
    plan.strides = format_strides(plan.function, plan.sizes, format);
    if (format != contiguous_format) plan.follow(plan.strides);
    return plan;
  }
  if (!factory.sparse) {
    fail(plan.function, "only zeros and empty can have layout ", layout, "; see to_sparse()");
  }
  if (format != contiguous_format)
    fail(plan.function, format, " needs layout strided, got ", layout);
  part_sizes(plan.function, layout, plan.sizes, 0);
  return plan;
}

}  // namespace kindling::detail

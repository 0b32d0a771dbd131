#include "factories/plan.hpp"

#include "core/fail.hpp"
#include "core/float_mode.hpp"
#include "core/strides.hpp"
#include "core/tensor_impl.hpp"
#include "factories/table.hpp"
#include "random/torch_stream.hpp"

namespace kindling::detail {

std::int64_t Plan::reals() const { return product(sizes) * (is_complex(dtype) ? 2 : 1); }

void Plan::follow(const Shape& memory_strides) {
  contiguous = same_addressing(sizes, memory_strides, row_major_strides(sizes));
  strides = preserved_strides(sizes, memory_strides);
}

void Plan::bind(const std::optional<Generator>& generator, bool advance) {
  if (!factory->random) return;
  const Generator& source = generator ? *generator : default_generator();
  const auto* draw = std::get_if<Draw>(&values);
  if (draw == nullptr && advance && source.engine() == Engine::mt19937) {
    require_torch_randperm_fits(reals());
  }
  const WordUse use = draw != nullptr ? TorchCall{*draw, reals(), contiguous}.word_use()
                                      : torch_randperm_use(reals());
  stream = take_stream(source, use, advance);
}

Plan make_plan(const Call& call, std::optional<DType> dtype, Layout layout,
               std::optional<MemoryFormat> memory_format) {
  const StandardFloatMode float_mode;
  Plan plan;
  plan.function = call.function;
  plan.factory = &factory_named(call.function);
  plan.arguments = call.arguments;
  plan.sizes = call.sizes;
  plan.dtype = dtype ? *dtype : plan.factory->default_dtype(call.arguments);
  plan.layout = layout;
  checked_numel(plan.function, plan.sizes);
  plan.factory->rule(plan);

  const MemoryFormat format = memory_format.value_or(contiguous_format);
  if (layout == strided) {
    checked_bytes(plan.function, plan.sizes, plan.dtype);
    plan.strides = format_strides(plan.function, plan.sizes, format);
    if (format != contiguous_format) plan.follow(plan.strides);
    return plan;
  }
  if (!plan.factory->sparse) {
    fail(plan.function, "only zeros and empty can have layout ", layout, "; see to_sparse()");
  }
  if (format != contiguous_format)
    fail(plan.function, format, " needs layout strided, got ", layout);
  part_sizes(plan.function, layout, plan.sizes, 0);
  return plan;
}

Plan make_plan_like(const Call& call, const Tensor& input, std::optional<DType> dtype,
                    std::optional<Layout> layout, std::optional<MemoryFormat> memory_format) {
  if (!input.defined()) fail(call.function, "expected a tensor, got an undefined one");
  const Layout wanted = layout.value_or(input.layout());
  // The changes of layout that PyTorch offers.
  const bool to_sparse_zeros = wanted != strided && call.function == "zeros_like";
  if (wanted != input.layout() && input.layout() != sparse_coo && !to_sparse_zeros) {
    fail(call.function, "cannot change the layout from ", input.layout(), " to ", wanted);
  }
  if (wanted == sparse_coo && memory_format) {
    fail(call.function, "memory_format needs layout strided, got ", wanted);
  }
  const bool preserve = memory_format.value_or(preserve_format) == preserve_format;
  Plan plan =
      make_plan({call.function, input.sizes(), call.arguments}, dtype.value_or(input.dtype()),
                wanted, preserve ? std::nullopt : memory_format);
  if (preserve && wanted == strided && input.layout() == strided) {
    plan.follow(preserved_strides(input.sizes(), input.strides()));
  }
  return plan;
}

}  // namespace kindling::detail

// Applies a factory's rule, and then the layout and memory format.

#include "recipe/plan.hpp"

#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "random/engine.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {

namespace {

void take_inputs(Plan& plan) {
  for (std::size_t p = 0; p < plan.factory->parameters.size(); ++p) {
    const Recipe* input = plan.arguments.find<Recipe>(p);
    if (input == nullptr) continue;
    const std::string_view name = plan.factory->parameters[p].name;
    if (input->layout() != strided || is_complex(input->dtype())) {
      fail(plan.function, "expected a ", name, " that is strided and real, got ", input->layout(),
           ' ', input->dtype());
    }
    if (!input->is_reproducible() && !plan.from_file) {
      fail(plan.function, name, " comes from a stock pool, which gives other values each time ",
           "that they are made; use the engine xorshift64, or a tensor");
    }
    const Shape& sizes = input->sizes();
    const auto fits = [](std::int64_t own, std::int64_t whole) { return own == 1 || own == whole; };
    if (sizes.size() > plan.sizes.size() ||
        !std::equal(sizes.begin(), sizes.end(), plan.sizes.end() - sizes.size(), fits))
      fail(plan.function, name, " has size ", sizes, ", which does not broadcast to ", plan.sizes);
    plan.recipes += input->plan().recipes;
  }
  if (plan.recipes > Plan::most_recipes) {
    fail(plan.function, "with its inputs it is made of ", plan.recipes,
         " recipes, and the limit is ", Plan::most_recipes);
  }
}

}  // namespace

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
  plan.from_file = call.from_file;
  checked_numel(plan.function, plan.sizes);
  if (!plan.arguments.has_only_numbers()) take_inputs(plan);
  factory.rule(plan);
  if (factory.keeps_out_shape && !call.sizes.empty()) {
    if (product(call.sizes) != product(plan.sizes))
      fail(plan.function, "size ", call.sizes, " does not hold its ", plan.sizes[0], " elements");
    plan.sizes = call.sizes;
  }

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

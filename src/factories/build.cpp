// From a call and its keywords to a tensor or a recipe.

#include "factories/build.hpp"

#include <kindling/tensor/grad_mode.hpp>

#include "backend/profiling.hpp"
#include "base/fail.hpp"
#include "factories/catalog.hpp"
#include "factories/inputs.hpp"
#include "factories/like.hpp"
#include "factories/refill.hpp"
#include "random/engine.hpp"
#include "recipe/materialize.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {
namespace {

const std::optional<Generator> no_generator;

template <class Keywords>
const std::optional<Generator>& generator_of(const Keywords& options) {
  if constexpr (requires { options.generator; }) {
    return options.generator;
  } else {
    return no_generator;
  }
}

template <class Keywords>
Plan plan_for(const Call& call, const Keywords& options) {
  return make_plan(factory_named(call.function), call, options.dtype,
                   options.layout.value_or(strided), options.memory_format);
}

template <class Keywords>
Tensor new_tensor(Plan plan, Device usual_device, const Keywords& options) {
  const Device device = options.device.value_or(usual_device);
  const Region region(plan.function);
  if (options.requires_grad) require_differentiable(plan.function, plan.dtype);
  Tensor result = allocate_for(plan, plan.sizes, plan.strides, {device, options.pin_memory});
  bind_for(device, plan, generator_of(options));
  fill_new(result, plan, {.extent = plan.sizes});
  result.impl().requires_grad = options.requires_grad;
  return result;
}

template <class Property>
void require_same(const Call& call, const char* keyword, const std::optional<Property>& given,
                  Property actual) {
  if (given && *given != actual)
    fail(call.function, keyword, " is ", *given, ", but out has ", actual);
}

template <class Keywords>
void check_out(const Call& call, const Tensor& out, const Keywords& options) {
  if (!out.defined()) fail(call.function, "out is an undefined tensor");
  require_same(call, "dtype", options.dtype, out.dtype());
  require_same(call, "layout", options.layout, out.layout());
  require_same(call, "device", options.device, out.device());
  if (options.memory_format) fail(call.function, "memory_format cannot be combined with out");
  if (options.pin_memory && !out.is_pinned()) {
    fail(call.function, "pin_memory is set, but out is not pinned");
  }
  if (out.requires_grad() && is_grad_enabled()) {
    fail(call.function, "out requires grad, and writing to it is not recorded; use NoGradGuard");
  }
  if (options.requires_grad) require_differentiable(call.function, out.dtype());
}

template <class Keywords>
Tensor into_out(const Call& call, const Tensor& out, const Keywords& options) {
  const Region region(call.function);
  check_out(call, out, options);
  Plan plan = make_plan(factory_named(call.function), call, out.dtype(), out.layout(), {});
  if (plan.factory->keeps_out_shape && out.numel() == product(plan.sizes)) plan.sizes = out.sizes();
  refill(out, plan, generator_of(options));
  if (options.requires_grad) out.requires_grad_();
  return out;
}

template <class Keywords>
Tensor build_tensor(const Call& call, const Keywords& options) {
  if (options.out) return into_out(call, *options.out, options);
  return new_tensor(plan_for(call, options), get_default_device(), options);
}

template <class Keywords>
Plan plan_like(const Call& call, const Tensor& input, const Keywords& options) {
  return make_plan_like(call, input, options.dtype, options.layout, options.memory_format);
}

template <class Keywords>
Tensor build_tensor_like(const Call& call, const Tensor& input, const Keywords& options) {
  Plan plan = plan_like(call, input, options);
  return new_tensor(std::move(plan), input.device(), options);
}

/// PyTorch's engines give bernoulli its uniforms in an order that depends on the strides. Returns
/// `out` with its dimensions in that order, and has the call and its chances follow.
Tensor in_order_of_uniforms(Call& call, const Tensor& out, const EngineRow& engine) {
  const Tensor* given = call.arguments.find<Tensor>(0);
  if (engine.numbering != Numbering::memory_order || given == nullptr || out.layout() != strided ||
      out.sizes() != call.sizes ||
      broadcast_sizes(call.function, given->sizes(), call.sizes) != call.sizes)
    return out;
  Shape sizes = out.sizes();
  Shape of_out = out.strides();
  Shape of_chances = broadcast_strides(given->sizes(), given->strides(), sizes);
  for (std::size_t a = 0; a < sizes.size(); ++a) {
    for (std::size_t b = a + 1; b < sizes.size(); ++b) {
      const bool is_vetoed = engine.chances_affect_order && of_chances[a] > of_chances[b];
      if (sizes[a] == 1 || sizes[b] == 1 || of_out[a] >= of_out[b] || is_vetoed) continue;
      for (Shape* each : {&sizes, &of_out, &of_chances}) std::swap((*each)[a], (*each)[b]);
    }
  }
  if (of_out == out.strides()) return out;
  call.sizes = sizes;
  call.arguments.set(0, alias(*given, sizes, of_chances, given->storage_offset()));
  return alias(out, sizes, of_out, out.storage_offset());
}

Recipe bound_recipe(Plan plan, const std::optional<Generator>& generator) {
  plan.bind(generator ? *generator : default_generator());
  return Recipe(std::make_shared<const Plan>(std::move(plan)));
}

}  // namespace

void overwrite(std::string_view function, const Tensor& tensor, std::string_view factory,
               const Arguments& arguments, const GeneratorOption& options) {
  const Region region(function);
  if (factory != "zeros" || !tensor.defined()) require_strided(function, tensor);
  Plan plan = make_plan(factory_named(factory), {function, tensor.sizes(), arguments},
                        tensor.dtype(), tensor.layout(), {});
  refill(tensor, plan, options.generator);
}

Tensor build(const Call& call, const Options& options) { return build_tensor(call, options); }

Tensor build(const Call& call, const RandomOptions& options) {
  const auto of_inputs = call.arguments.has_only_numbers() ? std::nullopt : device_of_inputs(call);
  if (!of_inputs) return build_tensor(call, options);
  if (options.out) check_out(call, *options.out, options);
  RandomOptions placed = options;
  placed.device = options.out ? options.out->device() : options.device.value_or(*of_inputs);
  if (!options.out) return build_tensor(with_recipes(call, placed.device, false), placed);
  Call ordered = call;
  if (call.function == "bernoulli") {
    const Engine engine = options.generator.value_or(default_generator()).engine();
    placed.out = in_order_of_uniforms(ordered, *options.out, row_of(engine));
  }
  build_tensor(with_recipes(ordered, placed.device, true), placed);
  return options.requires_grad ? options.out->requires_grad_() : *options.out;
}

Recipe build(const Call& call, const recipe::Options& options) {
  return bound_recipe(plan_for(call, options), {});
}

Recipe build(const Call& call, const recipe::RandomOptions& options) {
  return bound_recipe(plan_for(with_recipes(call, std::nullopt, true), options), options.generator);
}

Tensor build_like(const Call& call, const Tensor& input, const LikeOptions& options) {
  return build_tensor_like(call, input, options);
}

Tensor build_like(const Call& call, const Tensor& input, const RandomLikeOptions& options) {
  return build_tensor_like(call, input, options);
}

Recipe build_like(const Call& call, const Tensor& input, const recipe::Options& options) {
  return bound_recipe(plan_like(call, input, options), {});
}

Recipe build_like(const Call& call, const Tensor& input, const recipe::RandomOptions& options) {
  return bound_recipe(plan_like(call, input, options), options.generator);
}

}  // namespace kindling::detail

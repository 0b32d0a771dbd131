// From a call and its keywords to a tensor or a recipe, by PyTorch's rules for `out` and `_like`.

#include "factories/build.hpp"

#include <kindling/core/tensor.hpp>
#include <kindling/factories/factories.hpp>

#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "factories/catalog.hpp"
#include "factories/recipe.hpp"
#include "factories/varying.hpp"
#include "loops/copy.hpp"
#include "random/engine.hpp"

namespace kindling {
namespace detail {
namespace {

/// Everything that can refuse the call comes before the first change.
void fill_existing(const Tensor& tensor, Plan& plan, const std::optional<Generator>& generator) {
  if (!plan.traits().constant) require_separate_elements(plan.function, tensor);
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

/// Gives the tensor the plan's values and, if they differ, its sizes. The two already have the same
/// dtype and layout.
void refill(const Tensor& tensor, Plan& plan, const std::optional<Generator>& generator) {
  if (tensor.layout() != strided) {
    refill_sparse(tensor, plan);
  } else if (tensor.sizes() == plan.sizes) {
    fill_existing(tensor, plan, generator);
  } else {
    resize_and_fill(tensor, plan, generator);
  }
}

}  // namespace

void bind_for(Device device, Plan& plan, const std::optional<Generator>& generator) {
  if (!plan.factory->random || device.is_meta()) return;
  const Generator& chosen = generator ? *generator : default_generator();
  LockedState(chosen)->require_usable(plan.function, device);
  plan.source->bind(plan.function, chosen, plan);
}

Plan make_plan_like(const Call& call, const Tensor& input, std::optional<DType> dtype,
                    std::optional<Layout> layout, std::optional<MemoryFormat> memory_format) {
  if (!input.defined()) fail(call.function, "expected a tensor, got an undefined one");
  const Layout wanted = layout.value_or(input.layout());
  // These are the changes of layout that PyTorch allows.
  const bool to_sparse_zeros = wanted != strided && call.function == "zeros_like";
  if (wanted != input.layout() && input.layout() != sparse_coo && !to_sparse_zeros) {
    fail(call.function, "cannot change the layout from ", input.layout(), " to ", wanted);
  }
  if (wanted == sparse_coo && memory_format) {
    fail(call.function, "memory_format needs layout strided, got ", wanted);
  }
  const bool preserve = memory_format.value_or(preserve_format) == preserve_format;
  Plan plan = make_plan(
      factory_named(call.function), {call.function, input.sizes(), call.arguments, call.from_file},
      dtype.value_or(input.dtype()), wanted, preserve ? std::nullopt : memory_format);
  if (preserve && wanted == strided && input.layout() == strided) {
    plan.follow(preserved_strides(input.sizes(), input.strides()));
  }
  return plan;
}

}  // namespace detail

Tensor Tensor::new_zeros(const Shape& size) const { return new_zeros(size, {}); }

Tensor Tensor::new_zeros(const Shape& size, const TensorOptions& options) const {
  return detail::on_behalf_of("new_zeros", [&] {
    return zeros(size, {.dtype = options.dtype.value_or(dtype()),
                        .layout = layout(),
                        .device = options.device.value_or(device()),
                        .requires_grad = options.requires_grad,
                        .pin_memory = options.pin_memory});
  });
}

namespace detail {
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

/// PyTorch's engines give bernoulli its uniforms in an order that depends on the strides. This
/// returns `out` with its dimensions in that order, and reorders the call's sizes and probabilities
/// to match.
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
  plan.source->bind(plan.function, generator ? *generator : default_generator(), plan);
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

}  // namespace detail

Tensor bernoulli(const Tensor& p, const BernoulliOptions& options) {
  detail::require_strided("bernoulli", p);
  if (!is_floating_point(p.dtype()))
    detail::fail("bernoulli", "expected floating-point probabilities, got ", p.dtype());
  detail::checked_bytes("bernoulli", p.sizes(), float64);
  return bernoulli(p, p.sizes(),
                   {.generator = options.generator, .out = options.out, .device = p.device()});
}

}  // namespace kindling

#include "factories/build.hpp"

#include <cstring>
#include <kindling/autograd/grad_mode.hpp>

#include "core/backend.hpp"
#include "core/copy.hpp"
#include "core/fail.hpp"
#include "core/strides.hpp"
#include "core/tensor_impl.hpp"
#include "factories/materialize.hpp"
#include "factories/table.hpp"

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

void require_pool_on(Device device, const Plan& plan, const std::optional<Generator>& generator) {
  if (!generator || device.is_meta()) return;
  require_matching_pool(plan.function, take_stream(*generator, {}, false), device.is_gpu());
}

template <class Keywords>
Tensor new_tensor(Plan plan, Device usual_device, const Keywords& options) {
  const Device device = options.device.value_or(usual_device);
  const Region region(plan.function);
  if (options.requires_grad) require_differentiable(plan.function, plan.dtype);
  require_pool_on(device, plan, generator_of(options));
  Tensor result = allocate_for(plan, plan.sizes, plan.strides, {device, options.pin_memory});
  plan.bind(generator_of(options), !device.is_meta());
  fill_new(result, plan, {.extent = plan.sizes});
  result.impl().requires_grad = options.requires_grad;
  return result;
}

/// Everything that can refuse the call comes before the first change.
void fill_existing(const Tensor& tensor, Plan& plan, const std::optional<Generator>& generator) {
  if (plan.constant() == nullptr) require_separate_elements(plan.function, tensor);
  if (!tensor.device().is_meta()) require_kokkos(plan.function);
  require_pool_on(tensor.device(), plan, generator);
  plan.follow(tensor.strides());
  plan.bind(generator, !tensor.device().is_meta());
  fill_tensor(tensor, plan, {.extent = plan.sizes});
  ++tensor.impl().storage->version;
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
  if (product(plan.sizes) > 0 && needed > storage.block.bytes) {
    const Tensor larger = new_contiguous(plan.function, {needed}, uint8, storage.placement);
    const Tensor old_bytes = alias(out, {storage.block.bytes}, {1}, 0);
    old_bytes.impl().dtype = uint8;
    copy_elements(alias(larger, old_bytes.sizes(), {1}, 0), old_bytes);
    storage.block = larger.impl().storage->block;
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

template <class Keywords>
Tensor into_out(const Call& call, const Tensor& out, const Keywords& options) {
  const Region region(call.function);
  check_out(call, out, options);
  Plan plan = make_plan(call, out.dtype(), out.layout(), {});
  // These two keep the shape of any out that has the right number of elements.
  const bool is_sequence = call.function == "arange" || call.function == "linspace";
  if (is_sequence && out.numel() == product(plan.sizes)) plan.sizes = out.sizes();
  if (out.layout() != strided) {
    refill_sparse(out, plan);
  } else if (out.sizes() == plan.sizes) {
    fill_existing(out, plan, generator_of(options));
  } else {
    resize_and_fill(out, plan, generator_of(options));
  }
  if (options.requires_grad) out.requires_grad_();
  return out;
}

template <class Keywords>
Tensor build_tensor(const Call& call, const Keywords& options) {
  if (options.out) return into_out(call, *options.out, options);
  return new_tensor(
      make_plan(call, options.dtype, options.layout.value_or(strided), options.memory_format),
      get_default_device(), options);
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

Recipe bound_recipe(Plan plan, const std::optional<Generator>& generator) {
  plan.bind(generator, true);
  return Recipe(std::make_shared<const Plan>(std::move(plan)));
}

}  // namespace

Tensor allocate_for(const Plan& plan, const Shape& sizes, const Shape& strides,
                    Placement placement) {
  if (plan.layout == strided)
    return new_strided(plan.function, sizes, strides, plan.dtype, placement);
  std::vector<Tensor> parts;
  const auto all_sizes = part_sizes(plan.function, plan.layout, sizes, 0);
  for (const Shape& each : all_sizes) {
    const DType dtype = parts.size() + 1 == all_sizes.size() ? plan.dtype : int64;
    parts.push_back(
        zeros(each, {.dtype = dtype, .device = placement.device, .pin_memory = placement.pinned}));
  }
  return new_sparse(plan.layout, sizes, std::move(parts));
}

void fill_new(const Tensor& tensor, const Plan& plan, const Box& box) {
  if (plan.layout != strided) return;
  const Block& block = tensor.impl().storage->block;
  const Constant* constant = plan.constant();
  const bool all_zero = constant != nullptr && !constant->unspecified &&
                        (constant->value.words[0] | constant->value.words[1]) == 0;
  if (all_zero && block.untouched) {
    touch_pages(block);
  } else {
    fill_tensor(tensor, plan, box);
  }
}

void overwrite(const Tensor& tensor, std::string_view factory, const Arguments& arguments,
               const GeneratorOption& options) {
  const Region region(factory);
  if (factory != "zeros" || !tensor.defined()) require_strided(factory, tensor);
  Plan plan = make_plan({factory, tensor.sizes(), arguments}, tensor.dtype(), tensor.layout(), {});
  if (tensor.layout() == strided) {
    fill_existing(tensor, plan, options.generator);
  } else {
    refill_sparse(tensor, plan);
  }
}

Tensor build(const Call& call, const Options& options) { return build_tensor(call, options); }
Tensor build(const Call& call, const RandomOptions& options) { return build_tensor(call, options); }

Recipe build(const Call& call, const recipe::Options& options) {
  return build(call,
               recipe::RandomOptions{{}, options.dtype, options.layout, options.memory_format});
}

Recipe build(const Call& call, const recipe::RandomOptions& options) {
  return bound_recipe(
      make_plan(call, options.dtype, options.layout.value_or(strided), options.memory_format),
      options.generator);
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

// Hands each piece of a box to the plan's source.

#include "recipe/materialize.hpp"

#include "backend/gpu.hpp"
#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "fill/constant.hpp"
#include "tensor/box.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {
namespace {

void fill_pieces(Executor executor, const Memory& memory, const Plan& plan, const Box& box,
                 void (Source::*fill)(const Destination&) const, const MadeInput* input = nullptr) {
  if (product(memory.sizes) == 0) return;
  const StandardFloatMode float_mode;
  for_each_piece(plan.sizes, box, [&](const Box& piece, const Shape& start) {
    const Memory part{address_in(memory, start), memory.dtype, piece.extent, memory.strides};
    (*plan.source.*fill)({executor, part, piece.offset, plan, input});
  });
}

}  // namespace

void require_fillable(std::string_view function, Executor executor, const Memory& memory,
                      const Plan& plan) {
  if (memory.dtype != plan.dtype) {
    fail(function, "the recipe is ", plan.dtype, ", but the memory is ", memory.dtype);
  }
  if (!plan.source->constant() && elements_overlap(memory.sizes, memory.strides)) {
    fail(function, "cannot write to elements that share memory (strides ", memory.strides, ')');
  }
  plan.source->require_usable(function, device_of(executor));
}

void materialize_as_stored(Executor executor, const Memory& memory, const Plan& plan,
                           const Box& box, const MadeInput* input) {
  fill_pieces(executor, memory, plan, box, &Source::fill, input);
}

void materialize(Executor executor, const Memory& memory, const Plan& plan, const Box& box) {
  const auto constant = plan.source->constant();
  if (!constant) return materialize_as_stored(executor, memory, plan, box);
  // Which box it is makes no difference, and finding out would show in the time of a small tensor.
  if (!constant->unspecified && product(memory.sizes) > 0)
    fill_constant(executor, memory, constant->value);
}

void fill_tensor(const Tensor& tensor, const Plan& plan, const Box& box) {
  if (tensor.device().is_meta()) return;
  const Allocation& allocation = tensor.impl().storage->allocation;
  // An application may write to an `empty` tensor on its own instance at once.
  if (allocation.recycled && plan.source->constant().value_or(Constant{}).unspecified)
    settle(allocation);
  materialize(executor_for(tensor.device()), memory_of(tensor), plan, box);
}

Tensor allocate_for(const Plan& plan, const Shape& sizes, const Shape& strides,
                    Placement placement) {
  if (plan.layout == strided)
    return new_strided(plan.function, sizes, strides, plan.dtype, placement);
  std::vector<Tensor> parts;
  const auto all_sizes = part_sizes(plan.function, plan.layout, sizes, 0);
  for (const Shape& each : all_sizes) {
    const DType dtype = parts.size() + 1 == all_sizes.size() ? plan.dtype : int64;
    parts.push_back(new_contiguous(plan.function, each, dtype, placement));
    zero_new(parts.back());
  }
  return new_sparse(plan.layout, sizes, std::move(parts));
}

bool is_all_zero(const Plan& plan) {
  const auto constant = plan.source->constant();
  return constant && !constant->unspecified &&
         (constant->value.words[0] | constant->value.words[1]) == 0;
}

void fill_new(const Tensor& tensor, const Plan& plan, const Box& box) {
  if (plan.layout != strided) return;
  if (is_all_zero(plan)) return zero_new(tensor);
  if (!plan.source->is_mostly_zero() || tensor.device().is_meta())
    return fill_tensor(tensor, plan, box);
  // New pages are zero already.
  zero_new(tensor);
  fill_pieces(executor_for(tensor.device()), memory_of(tensor), plan, box, &Source::fill_nonzero);
}

}  // namespace kindling::detail

#include "factories/materialize.hpp"

#include "core/backend.hpp"
#include "core/copy.hpp"
#include "core/fail.hpp"
#include "core/float_mode.hpp"
#include "core/simd.hpp"
#include "core/tensor_impl.hpp"
#include "factories/element_kernels.hpp"
#include "factories/host_runs.hpp"
#include "random/host_kernels.hpp"
#include "random/portable_kernel.hpp"
#include "random/torch_stream.hpp"

namespace kindling::detail {
namespace {

bool is_torch(const Plan& plan) { return plan.stream.engine == Engine::mt19937; }

/// The last order that mt19937 shuffled, since a recipe's boxes usually come one after another.
struct KeptShuffle {
  std::uint64_t seed = 0;
  std::uint64_t word = 0;
  std::vector<std::int64_t> order;
};
thread_local KeptShuffle kept_shuffle;

const std::int64_t* torch_order(const Stream& stream, std::int64_t size) {
  KeptShuffle& kept = kept_shuffle;
  if (kept.seed != stream.seed || kept.word != stream.word || std::ssize(kept.order) != size) {
    kept = {};
    kept = {stream.seed, stream.word, torch_randperm(stream, size)};
  }
  return kept.order.data();
}

void fill_from_order(const std::int64_t* order, const Destination& to) {
  fill_from_runs(to, false, [&](std::int64_t first, std::int64_t count, void* out) {
    finish_integers(to.dtype, order + first, count, out);
  });
}

void fill_shuffle(const Plan& plan, const Destination& to) {
  const std::int64_t size = plan.sizes[0];
  if (is_torch(plan)) return fill_from_order(torch_order(plan.stream, size), to);
  const Key key = plan.stream.supply ? key_from_supply(*plan.stream.supply) : plan.stream.key;
  if (size <= Permutation::most_shuffled) {
    std::int64_t order[Permutation::most_shuffled];
    keyed_shuffle(size, key, order);
    return fill_from_order(order, to);
  }
  const Permutation permutation = keyed_permutation(size, key);
  if (to.executor.kind == Executor::Kind::gpu || portable_kernel_selected()) {
    return fill_permutation(permutation, to);
  }
  fill_from_runs(to, false, [&](std::int64_t first, std::int64_t count, void* out) {
    std::int64_t values[1024];
    for (std::int64_t done = 0; done < count; done += std::ssize(values)) {
      const std::int64_t piece = std::min<std::int64_t>(std::ssize(values), count - done);
      permute_run(permutation, first + done, piece, values);
      finish_integers(to.dtype, values, piece,
                      static_cast<std::byte*>(out) + done * element_size(to.dtype));
    }
  });
}

void fill_draw(const Plan& plan, const Draw& draw, const Destination& to) {
  const std::int64_t parts = is_complex(plan.dtype) ? 2 : 1;
  if (is_torch(plan)) {
    const TorchCall call{draw, plan.reals(), plan.contiguous};
    fill_from_runs(to, true, [&](std::int64_t first, std::int64_t count, void* out) {
      call.run(plan.stream, first * parts, count * parts, out);
    });
  } else if (plan.stream.uses_pool() || to.executor.kind == Executor::Kind::gpu ||
             portable_kernel_selected()) {
    draw_portably(draw, plan.stream, to);
  } else {
    fill_from_runs(to, false, [&](std::int64_t first, std::int64_t count, void* out) {
      draw_run(draw, plan.stream.key, first * parts, count * parts, out);
    });
  }
}

void fill_identity(Executor executor, const Memory& memory, const Shape& offset) {
  fill_constant(executor, memory, {});
  const std::int64_t first = std::max(offset[0], offset[1]);
  const std::int64_t end = std::min(offset[0] + memory.sizes[0], offset[1] + memory.sizes[1]);
  if (first >= end) return;
  const std::int64_t start = dot({first - offset[0], first - offset[1]}, memory.strides);
  fill_constant(executor,
                {static_cast<std::byte*>(memory.data) + start * element_size(memory.dtype),
                 memory.dtype,
                 {end - first},
                 {memory.strides[0] + memory.strides[1]}},
                cast_scalar(1, memory.dtype));
}

void fill_inside(Executor executor, const Memory& memory, const Plan& plan, const Shape& offset);

/// For the sequential sources, which only the host runs.
void fill_gpu_from_host(Executor executor, const Memory& memory, const Plan& plan,
                        const Shape& offset) {
  const Tensor made = new_strided(plan.function, memory.sizes,
                                  strides_in_order(memory.sizes, plan.strides), plan.dtype, {});
  fill_inside({}, {made.data_ptr(), made.dtype(), made.sizes(), made.strides()}, plan, offset);
  fence(executor);
  copy_elements(borrow(memory, available_devices().back(), nullptr), made);
  synchronize();
}

void fill_inside(Executor executor, const Memory& memory, const Plan& plan, const Shape& offset) {
  if (std::holds_alternative<Identity>(plan.values)) return fill_identity(executor, memory, offset);
  const bool is_shuffle = std::holds_alternative<Shuffle>(plan.values);
  if (executor.kind == Executor::Kind::gpu &&
      (is_torch(plan) || (is_shuffle && plan.sizes[0] <= Permutation::most_shuffled))) {
    return fill_gpu_from_host(executor, memory, plan, offset);
  }
  const Shape stream_strides = is_torch(plan) ? plan.strides : row_major_strides(plan.sizes);
  const Destination to{executor,
                       static_cast<std::byte*>(memory.data),
                       plan.dtype,
                       dot(offset, stream_strides),
                       {memory.sizes, {&stream_strides, &memory.strides}}};
  if (is_shuffle) return fill_shuffle(plan, to);
  if (const auto* draw = std::get_if<Draw>(&plan.values)) return fill_draw(plan, *draw, to);
  if (const auto* steps = std::get_if<IntegerSteps>(&plan.values)) return fill_steps(*steps, to);
  fill_steps(std::get<RealSteps>(plan.values), to);
}

/// Cuts the box where it wraps, from dimension `dim` on, into pieces that lie inside the tensor.
void fill_wrapped(Executor executor, Memory memory, const Plan& plan, Shape offset,
                  std::size_t dim) {
  if (dim == offset.size()) return fill_inside(executor, memory, plan, offset);
  const std::int64_t size = plan.sizes[dim];
  offset[dim] %= size;
  if (offset[dim] < 0) offset[dim] += size;
  for (std::int64_t left = memory.sizes[dim];; offset[dim] = 0) {
    memory.sizes[dim] = std::min(left, size - offset[dim]);
    fill_wrapped(executor, memory, plan, offset, dim + 1);
    left -= memory.sizes[dim];
    if (left == 0) return;
    memory.data = static_cast<std::byte*>(memory.data) +
                  memory.sizes[dim] * memory.strides[dim] * element_size(plan.dtype);
  }
}

}  // namespace

void check_box(std::string_view function, const Shape& sizes, const Box& box) {
  if (box.extent.size() != sizes.size() ||
      (!box.offset.empty() && box.offset.size() != sizes.size())) {
    fail(function, "expected a box of ", sizes.size(), " dimensions, got offset ", box.offset,
         " and extent ", box.extent);
  }
  checked_numel(function, box.extent);
  std::uint64_t wraps = 0;
  for (const std::int64_t dim : box.periodic)
    wraps |= std::uint64_t{1} << wrap_dim(function, dim, sizes.size());
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    const std::int64_t offset = box.offset.empty() ? 0 : box.offset[d];
    if ((wraps >> d & 1) != 0 && sizes[d] > 0) continue;
    if (offset < 0 || offset > sizes[d] - box.extent[d]) {
      fail(function, "the box with offset ", box.offset, " and extent ", box.extent,
           " leaves size ", sizes, " in dimension ", d, ", which is not periodic");
    }
  }
}

void require_matching_pool(std::string_view function, const Stream& stream, bool on_gpu) {
  if (stream.supply && stream.supply->on_gpu() != on_gpu) {
    fail(function, "the generator's pool is on the ", on_gpu ? "host" : "GPU",
         ", but the tensor is not");
  }
}

void materialize(Executor executor, const Memory& memory, const Plan& plan, const Box& box) {
  if (product(memory.sizes) == 0) return;
  if (const Constant* constant = plan.constant()) {
    if (!constant->unspecified) fill_constant(executor, memory, constant->value);
    return;
  }
  const StandardFloatMode float_mode;
  const Shape offset = box.offset.empty() ? Shape::filled(plan.sizes.size(), 0) : box.offset;
  if (box.periodic.empty()) {
    fill_inside(executor, memory, plan, offset);
  } else {
    fill_wrapped(executor, memory, plan, offset, 0);
  }
  const bool holds_whole_order =
      std::holds_alternative<Shuffle>(plan.values) && memory.sizes == plan.sizes;
  if (holds_whole_order) kept_shuffle = {};
}

void fill_tensor(const Tensor& tensor, const Plan& plan, const Box& box) {
  if (tensor.device().is_meta()) return;
  materialize(executor_for(tensor.device()),
              {tensor.data_ptr(), tensor.dtype(), tensor.sizes(), tensor.strides()}, plan, box);
}

}  // namespace kindling::detail

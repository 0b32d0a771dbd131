// zeros, ones, empty, full and eye.

#include "factories/constant.hpp"

#include <cstring>

#include "backend/simd.hpp"
#include "core/tensor.hpp"
#include "factories/rules.hpp"
#include "loops/copy.hpp"
#include "loops/elements.hpp"
#include "loops/runs.hpp"

namespace kindling::detail {
namespace {

#ifdef KINDLING_HAS_GPU
/// Repeats 16 bytes, whatever the dtype. A warp writes a block, in the widest stores that there
/// are, and each byte before the first block or after the last has a thread of its own.
struct RepeatKernel {
  struct alignas(16) Vector {
    std::uint64_t halves[2];
  };
  static constexpr int items_per_thread = 1;
  static constexpr int lanes = 32;
  static constexpr int vectors_per_lane = 4;
  static constexpr std::int64_t block_bytes = sizeof(Vector) * lanes * vectors_per_lane;

  Vector pattern;
  StorageView<std::uint8_t> bytes;
  /// The aligned part of those bytes.
  StorageView<Vector> blocks;
  std::int64_t block_items;
  std::int64_t bytes_before;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    if (item < block_items) {
      const std::int64_t first = (item & -lanes) * vectors_per_lane + (item & (lanes - 1));
      for (int i = 0; i < vectors_per_lane; ++i) blocks(first + i * lanes) = pattern;
      return;
    }
    std::int64_t byte = item - block_items - bytes_before;
    if (byte >= 0) byte += block_items * (block_bytes / lanes);
    const std::uint64_t half = (byte & 8) != 0 ? pattern.halves[1] : pattern.halves[0];
    bytes(bytes_before + byte) = half >> 8 * (byte & 7);
  }
};

void repeat_on_gpu(ExecSpace exec_space, std::uint8_t* data, std::int64_t bytes,
                   const unsigned char* element, std::int64_t width) {
  using Vector = RepeatKernel::Vector;
  // Blocks start on a cache line.
  const std::int64_t before =
      std::min<std::int64_t>((0 - reinterpret_cast<std::uintptr_t>(data)) % 128, bytes);
  const std::int64_t blocks = (bytes - before) / RepeatKernel::block_bytes;
  std::array<unsigned char, sizeof(RepeatKernel::Vector)> pattern{};
  for (std::int64_t i = 0; i < std::ssize(pattern); ++i) pattern[i] = element[(before + i) % width];
  const std::int64_t block_items = blocks * RepeatKernel::lanes;
  parallel_for({"constant", "dense"},
               {exec_space, block_items + bytes - blocks * RepeatKernel::block_bytes, bytes},
               RepeatKernel{same_bits<Vector>(pattern), StorageView<std::uint8_t>(data, bytes),
                            StorageView<Vector>(reinterpret_cast<Vector*>(data + before),
                                                block_items * RepeatKernel::vectors_per_lane),
                            block_items, before});
}
#endif

/// The tuned kernel.
void repeat_on_host(ExecSpace exec_space, std::byte* data, const LoopNest<1>& nest,
                    RawElement value, std::int64_t width) {
  RunLoop<1> loop(nest);
  const std::int64_t stride = loop.along.stride[0];
  const bool is_dense = stride == 1 && (nest.rank == 1 || loop.along.size >= 32);
  if (is_dense) loop.stores = stores_for(data, nest.count() * width);
  for_each_run({"constant", "tuned"}, exec_space, loop, width, [&](const Runs<1>& run) {
    std::byte* first = data + run.offset[0] * width;
    if (is_dense) return repeat_element(first, value, width, run.length, loop.stores);
    visit_width(width, [&]<class Bits>(Bits bits) {
      std::memcpy(&bits, &value, sizeof bits);
      for (std::int64_t i = 0; i < run.length; ++i)
        reinterpret_cast<Bits*>(first)[i * stride] = bits;
    });
  });
}

class ConstantSource final : public Source {
 public:
  explicit ConstantSource(const Constant& constant) : constant_(constant) {
    traits_.constant = constant;
  }

  void fill(const Destination& to) const override {
    fill_constant(to.exec_space, to.memory, constant_.value);
  }
  void fill_rows(const RowDestination& to) const override {
    if (!constant_.unspecified) fill_constant(to.exec_space, to.memory, constant_.value);
  }

 private:
  Constant constant_;
};

struct SetOneAtId {
  DTypeView out;
  RowIds ids;
  std::int64_t columns;
  std::int64_t column_stride;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    const std::int64_t id = ids[at[1]];
    if (id >= 0 && id < columns) out.store(at[0] + id * column_stride, 1);
  }
};

class IdentitySource final : public Source {
 public:
  IdentitySource() { traits_.is_mostly_zero = true; }

  void fill(const Destination& to) const override {
    if (!to.is_zeroed) fill_constant(to.exec_space, to.memory, {});
    const Memory& memory = to.memory;
    const std::int64_t first = std::max(to.offset[0], to.offset[1]);
    const std::int64_t end =
        std::min(to.offset[0] + memory.sizes[0], to.offset[1] + memory.sizes[1]);
    if (first >= end) return;
    const Memory diagonal{address_in(memory, {first - to.offset[0], first - to.offset[1]}),
                          memory.dtype,
                          {end - first},
                          {memory.strides[0] + memory.strides[1]}};
    fill_constant(to.exec_space, diagonal, cast_scalar(1, memory.dtype));
  }

  void fill_rows(const RowDestination& to) const override {
    fill_constant(to.exec_space, to.memory, {});
    const Shape row_stride{to.memory.strides[0]};
    const Shape id_stride{1};
    for_each_element(
        {"eye", "rows"}, to.exec_space, LoopNest<2>({to.count()}, {&row_stride, &id_stride}),
        SetOneAtId{DTypeView(to.memory), to.ids, to.memory.sizes[1], to.memory.strides[1]});
  }
};

void zeros_rule(Plan& plan) { plan.source = constant_source({}); }

void ones_rule(Plan& plan) { plan.source = constant_source({cast_scalar(1, plan.dtype)}); }

void empty_rule(Plan& plan) { plan.source = constant_source({.unspecified = true}); }

void full_rule(Plan& plan) {
  plan.source = constant_source({checked_cast(plan.function, plan.arguments[0], plan.dtype)});
}

void eye_rule(Plan& plan) {
  require_dtype(plan, !is_wide_unsigned(plan.dtype), "no unsigned dtype but uint8");
  plan.sizes = {integer_argument(plan, 0), integer_argument(plan, 1)};
  plan.source = std::make_unique<IdentitySource>();
}

DType dtype_for_full(const Arguments& arguments) { return natural_dtype(arguments[0]); }

}  // namespace

std::vector<Factory> constant_factories() {
  return {
      {.name = "zeros", .summary = "Zeros", .rule = zeros_rule, .has_like = true, .sparse = true},
      {.name = "ones", .summary = "Ones", .rule = ones_rule, .has_like = true},
      {.name = "empty",
       .summary = "Unspecified values, stored as zeros",
       .rule = empty_rule,
       .has_like = true,
       .sparse = true},
      {.name = "full",
       .summary = "One value",
       .parameters = {{"fill_value", Parameter::Kind::number}},
       .rule = full_rule,
       .default_dtype = dtype_for_full,
       .has_like = true},
      {.name = "eye",
       .summary = "Ones on the diagonal of an n by m matrix",
       .parameters = {{"n", Parameter::Kind::integer}, {"m", Parameter::Kind::integer, {}, true}},
       .rule = eye_rule,
       .sized = false},
  };
}

std::unique_ptr<Source> constant_source(const Constant& constant) {
  return std::make_unique<ConstantSource>(constant);
}

void fill_constant(ExecSpace exec_space, const Memory& memory, RawElement value) {
  const LoopNest<1> nest(memory.sizes, {&memory.strides});
  const std::int64_t width = element_size(memory.dtype);
  if (!is_portable(exec_space))
    return repeat_on_host(exec_space, static_cast<std::byte*>(memory.data), nest, value, width);
#ifdef KINDLING_HAS_GPU
  if (exec_space.kind == ExecSpace::Kind::gpu && nest.rank == 1 && nest.axes[0].stride[0] == 1) {
    return repeat_on_gpu(exec_space, static_cast<std::uint8_t*>(memory.data), nest.count() * width,
                         reinterpret_cast<const unsigned char*>(&value), width);
  }
#endif
  set_elements({"constant", "portable"}, exec_space, memory, value);
}

void zero_new(const Tensor& tensor) {
  const Allocation& allocation = tensor.impl().storage->allocation;
  if (allocation.untouched) return touch_pages(allocation);
  if (allocation.data != nullptr)
    fill_constant(exec_space_for(tensor.device()), memory_of(tensor), {});
}

}  // namespace kindling::detail

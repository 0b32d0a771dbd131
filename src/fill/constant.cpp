// Fills memory with one value, on any device.

#include "fill/constant.hpp"

#include <cstring>

#include "fill/bytes.hpp"
#include "fill/each_element.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {
namespace {

template <class Bits>
struct SetTo {
  Bits* data;
  Bits value;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const { data[at[0]] = value; }
};

struct SetOneAtId {
  void* data;
  DType dtype;
  RowIds ids;
  std::int64_t columns;
  std::int64_t column_stride;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    const std::int64_t id = ids[at[1]];
    if (id >= 0 && id < columns) store_as(dtype, data, at[0] + id * column_stride, 1);
  }
};

#ifdef KINDLING_HAS_GPU
/// Repeats 16 bytes, whatever the dtype. A warp writes a block, in the widest stores that there
/// are, and each byte before the first block or after the last has a thread of its own.
struct RepeatKernel {
  struct alignas(16) Vector {
    std::uint64_t halves[2];
  };
  static constexpr int lanes = 32;
  static constexpr int vectors_a_lane = 4;
  static constexpr std::int64_t block_bytes = sizeof(Vector) * lanes * vectors_a_lane;

  Vector pattern;
  Vector* blocks;
  std::int64_t block_items;
  std::int64_t bytes_before;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    if (item < block_items) {
      Vector* first = blocks + (item & -lanes) * vectors_a_lane + (item & (lanes - 1));
      for (int i = 0; i < vectors_a_lane; ++i) first[i * lanes] = pattern;
      return;
    }
    std::int64_t byte = item - block_items - bytes_before;
    if (byte >= 0) byte += block_items * (block_bytes / lanes);
    const std::uint64_t half = (byte & 8) != 0 ? pattern.halves[1] : pattern.halves[0];
    reinterpret_cast<std::uint8_t*>(blocks)[byte] = half >> 8 * (byte & 7);
  }
};

void repeat_on_gpu(Executor executor, const std::string& label, std::byte* data, std::int64_t bytes,
                   const unsigned char* element, std::int64_t width) {
  // Blocks start on a cache line.
  const std::int64_t before =
      std::min<std::int64_t>((0 - reinterpret_cast<std::uintptr_t>(data)) % 128, bytes);
  const std::int64_t blocks = (bytes - before) / RepeatKernel::block_bytes;
  std::array<unsigned char, sizeof(RepeatKernel::Vector)> pattern{};
  for (std::int64_t i = 0; i < std::ssize(pattern); ++i) pattern[i] = element[(before + i) % width];
  const std::int64_t block_items = blocks * RepeatKernel::lanes;
  launch_on_gpu(
      executor, label, block_items + bytes - blocks * RepeatKernel::block_bytes,
      RepeatKernel{same_bits<RepeatKernel::Vector>(pattern),
                   reinterpret_cast<RepeatKernel::Vector*>(data + before), block_items, before});
}
#endif

/// For rows of consecutive elements.
void repeat_on_host(Executor executor, const std::string& label, std::byte* data, Walk<1> rows,
                    RawElement value, std::int64_t width) {
  constexpr std::int64_t piece = 1024;
  const std::int64_t total = rows.count();
  const std::int64_t length = rows.take_last().size;
  const Writing writing = Writing::into(data, total * width);
  const auto part = [&](std::int64_t begin, std::int64_t end) {
    end = std::min(end * piece, total);
    for (std::int64_t done = begin * piece, count = 0; done < end; done += count) {
      count = std::min(length - done % length, end - done);
      repeat_element(data + (rows.offsets(done / length).of[0] + done % length) * width, value,
                     width, count, writing.stores);
    }
  };
  writing.split(executor, label, ceil_div(total, piece), total * width, part);
}

}  // namespace

void fill_constant(Executor executor, const Memory& memory, RawElement value) {
  static const std::string label = "kindling::fill_constant";
  const Walk<1> walk(memory.sizes, {&memory.strides});
  const std::int64_t width = element_size(memory.dtype);
  const auto row = walk.axes[walk.rank - 1];
  auto* data = static_cast<std::byte*>(memory.data);
  if (executor.kind == Executor::Kind::gpu) {
#ifdef KINDLING_HAS_GPU
    if (walk.rank == 1 && row.stride[0] == 1)
      return repeat_on_gpu(executor, label, data, row.size * width,
                           reinterpret_cast<const unsigned char*>(&value), width);
#endif
  } else if (row.stride[0] == 1 && (walk.rank == 1 || row.size >= 32)) {
    return repeat_on_host(executor, label, data, walk, value, width);
  }
  visit_width(width, [&](auto bits) {
    using Bits = decltype(bits);
    std::memcpy(&bits, &value, sizeof bits);
    for_each_element(executor, label, walk, SetTo<Bits>{static_cast<Bits*>(memory.data), bits});
  });
}

void mark_ids(const RowDestination& to) {
  const Memory& memory = to.memory;
  const Shape row_stride{memory.strides[0]};
  const Shape id_stride{1};
  for_each_element(
      to.executor, "kindling::fill_rows", Walk<2>({to.count()}, {&row_stride, &id_stride}),
      SetOneAtId{memory.data, memory.dtype, to.ids, memory.sizes[1], memory.strides[1]});
}

void zero_new(const Tensor& tensor) {
  const Allocation& allocation = tensor.impl().storage->allocation;
  if (allocation.untouched) return touch_pages(allocation);
  if (allocation.data != nullptr)
    fill_constant(executor_for(tensor.device()), memory_of(tensor), {});
}

}  // namespace kindling::detail

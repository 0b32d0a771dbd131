// The Kokkos kernel for the digest.

#include "job/digest_queued.hpp"

#include <numeric>

#include "backend/launch.hpp"
#include "backend/memory.hpp"
#include "factories/constant.hpp"
#include "job/digest_weights.hpp"
#include "loops/loop_nest.hpp"

namespace kindling::detail {
namespace {

/// Threads add to this many sums, so that few meet at one. Unlike a reduction, this needs no fence.
constexpr std::int64_t sum_count = 512;
constexpr std::int64_t sum_bytes = sum_count * 8;
constexpr std::int64_t units_per_thread = 64;

/// A thread takes units a period apart, whose weights differ only by powers of the ratio.
template <class Unit>
struct DigestKernel {
  static constexpr int in_tensor = 0;
  static constexpr int in_box = 1;
  static constexpr int in_row = 2;

  StorageView<const Unit> units;
  StorageView<std::uint64_t> sums;
  std::int64_t first;
  std::int64_t row_length;
  Indexer<3, max_rank + 2> items;

  KOKKOS_FUNCTION void operator()(std::uint64_t item) const {
    const auto at = items.offsets(item);
    const std::int64_t left = row_length - at.of[in_row];
    if (left <= 0) return;
    const auto count = static_cast<int>(
        Kokkos::min<std::int64_t>((left - 1) / digest_period + 1, +units_per_thread));
    std::uint64_t sum = 0;
    for (int i = count - 1; i >= 0; --i)
      sum = sum * digest_ratio + units(at.of[in_box] + i * digest_period) + 1;

    const std::uint64_t number = first + at.of[in_tensor];
    std::uint64_t square = digest_ratio;
    for (std::uint64_t exponent = number / digest_period; exponent != 0;
         exponent >>= 1, square *= square) {
      if ((exponent & 1) != 0) sum *= square;
    }
    Kokkos::atomic_add(&sums(item % sum_count), sum * digest_weight(number % digest_period));
  }
};

}  // namespace

QueuedDigest::QueuedDigest(ExecSpace exec_space)
    : exec_space_(exec_space), sums_(allocate("digest", sum_bytes, {device_of(exec_space)})) {
  wait_until_usable(sums_);
  sums_on_host_ = exec_space.kind == ExecSpace::Kind::gpu
                      ? allocate("digest", sum_bytes, {.pinned = true})
                      : sums_;
}

void QueuedDigest::begin() {
  fill_constant(exec_space_, {sums_.data, uint64, {sum_count}, {1}}, {});
}

void QueuedDigest::add(const void* values, DType dtype, const Shape& sizes, const Box& box) {
  if (product(box.extent) == 0) return;
  const std::int64_t parts = element_size(dtype) / unit_bytes_of(dtype);
  const Shape strides[] = {row_major_strides(sizes), row_major_strides(box.extent)};
  LoopNest<2> rows(box.extent, {&strides[0], &strides[1]});
  const std::int64_t length =
      parts * (rows.axes[rows.rank - 1].stride[0] == 1 ? rows.take_last().size : 1);

  constexpr std::int64_t segment = digest_period * units_per_thread;
  Indexer<3, max_rank + 2> items;
  items.add_axis(std::min(length, digest_period), {1, 1, 1});
  items.add_axis(ceil_div(length, segment), {segment, segment, segment});
  while (rows.rank > 0) {
    const auto axis = rows.take_last();
    items.add_axis(axis.size, {axis.stride[0] * parts, axis.stride[1] * parts, 0});
  }
  const auto run = [&]<class Unit>(Unit /*type*/) {
    parallel_for(
        {"digest", "portable"},
        {exec_space_, items.count(), product(box.extent) * element_size(dtype)},
        DigestKernel<Unit>{
            StorageView<const Unit>(static_cast<const Unit*>(values), product(box.extent) * parts),
            StorageView<std::uint64_t>(reinterpret_cast<std::uint64_t*>(sums_.data), sum_count),
            dot(box.offset, strides[0]) * parts, length, items});
  };
  if (unit_bytes_of(dtype) == 1) return run(std::uint8_t{});
  if (unit_bytes_of(dtype) == 2) return run(std::uint16_t{});
  run(std::uint32_t{});
}

void QueuedDigest::end() {
  if (sums_on_host_.data != sums_.data)
    queue_gpu_copy(exec_space_, sums_on_host_.data, sums_.data, sum_bytes);
}

std::uint64_t QueuedDigest::total() const {
  const auto* sums = reinterpret_cast<const std::uint64_t*>(sums_on_host_.data);
  return std::accumulate(sums, sums + sum_count, std::uint64_t{0});
}

}  // namespace kindling::detail

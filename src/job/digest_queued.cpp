// The Kokkos kernels for the digest.

#include "job/digest_queued.hpp"

#include <numeric>

#include "backend/launch.hpp"
#include "backend/memory.hpp"
#include "factories/constant.hpp"
#include "job/digest_weights.hpp"
#include "loops/loop_nest.hpp"
#include "random/tile_lane.hpp"

namespace kindling::detail {
namespace {

/// Threads add to this many sums, so that few meet at one. Unlike a reduction, this needs no fence.
constexpr std::int64_t sum_count = 512;
constexpr std::int64_t sum_bytes = sum_count * 8;
constexpr std::int64_t units_per_thread = 64;

KOKKOS_FUNCTION std::uint64_t times_ratio(std::uint64_t sum, std::uint64_t exponent) {
  for (std::uint64_t square = digest_ratio; exponent != 0; exponent >>= 1, square *= square) {
    if ((exponent & 1) != 0) sum *= square;
  }
  return sum;
}

/// A thread takes units a period apart, whose weights differ only by powers of the ratio.
template <class Unit>
struct DigestKernel {
  static constexpr int items_per_thread = 1;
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
    Kokkos::atomic_add(&sums(item % sum_count), times_ratio(sum, number / digest_period) *
                                                    digest_weight(number % digest_period));
  }
};

#ifdef KINDLING_HAS_GPU
/// The weighted units of one value, at this place in its tile. A tile of reals is one period.
template <class Real, class Value>
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t weighted(Value value, int place) {
  if constexpr (std::is_same_v<Real, double>) {
    const std::uint64_t bits = scalar::bits_of(value);
    return ((bits & 0xffffffff) + 1) * digest_weight(2 * place) +
           ((bits >> 32) + 1) * digest_weight(2 * place + 1);
  } else if constexpr (std::is_same_v<Real, float>) {
    // No transform gives the NaN whose bits would overflow here.
    return std::uint64_t{scalar::bits_of(value) + 1} * digest_weight(place);
  } else {
    return std::uint64_t{rounded<Real>(value).bits + 1U} * digest_weight(place);
  }
}

/// Digests the default engine's reals as it makes them, and stores none. A thread takes its lane of
/// several whole tiles, and each value before or after them has a thread of its own.
template <class Transform, class Real>
struct DrawDigestKernel {
  static constexpr int items_per_thread = 1;
  static constexpr int tiles_per_item = 8;
  static constexpr int tile_size = Transform::tile_size;

  Transform transform;
  Key key;
  StorageView<std::uint64_t> sums;
  std::int64_t first_tile;
  std::int64_t end_tile;
  std::int64_t tile_items;
  std::int64_t first;
  std::int64_t values_before;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    Kokkos::atomic_add(&sums(item % sum_count),
                       item < tile_items ? of_tiles(item) : of_single_value(item - tile_items));
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t of_tiles(std::uint64_t item) const {
    const auto lane = static_cast<int>(item % tile_lanes);
    const auto begin = static_cast<std::int64_t>(first_tile + item / tile_lanes * tiles_per_item);
    std::uint64_t sum = 0;
    KINDLING_NOT_UNROLLED
    for (std::int64_t tile = Kokkos::min(begin + tiles_per_item, end_tile) - 1; tile >= begin;
         --tile) {
      sum *= digest_ratio;
      for_each_row<!std::is_same_v<Transform, scalar::Normal64>>(
          transform, TileLane(key, tile * tile_lanes + lane),
          [&](int row, auto value) { sum += weighted<Real>(value, row * tile_lanes + lane); });
    }
    return times_ratio(sum, begin);
  }

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t of_single_value(std::int64_t which) const {
    const std::uint64_t number =
        first + which + (which < values_before ? 0 : (end_tile - first_tile) * tile_size);
    return times_ratio(weighted<Real>(scalar::element(transform, key, number), number % tile_size),
                       number / tile_size);
  }
};

template <class Real, class Transform>
void digest_draws(ExecSpace exec_space, const Transform& transform, Key key, std::int64_t first,
                  std::int64_t count, StorageView<std::uint64_t> sums) {
  using Kernel = DrawDigestKernel<Transform, Real>;
  const std::int64_t first_tile = ceil_div(first, Kernel::tile_size);
  const std::int64_t tiles =
      std::max<std::int64_t>((first + count) / Kernel::tile_size - first_tile, 0);
  const std::int64_t tile_items = ceil_div(tiles, Kernel::tiles_per_item) * tile_lanes;
  parallel_for({"digest", "xorshift64"},
               {exec_space, tile_items + count - tiles * Kernel::tile_size, count},
               Kernel{transform, key, sums, first_tile, first_tile + tiles, tile_items, first,
                      first_tile * Kernel::tile_size - first});
}
#endif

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

bool QueuedDigest::add_unstored([[maybe_unused]] const Plan& plan,
                                [[maybe_unused]] const Box& box) {
#ifdef KINDLING_HAS_GPU
  const Distribution* distribution = plan.traits().for_sampler;
  if (distribution == nullptr || !plan.traits().call->row().serves_kernels) return false;
  const Shape strides = row_major_strides(plan.sizes);
  const LoopNest<1> nest(box.extent, {&strides});
  if (nest.rank != 1 || nest.axes[0].stride[0] != 1) return false;
  const std::int64_t parts = is_complex(plan.dtype) ? 2 : 1;
  bool is_real = false;
  scalar::visit_transform(*distribution, [&]<class Transform>(const Transform& transform) {
    using Value = typename Transform::Value;
    const auto run = [&]<class Real>(Real /*type*/) {
      is_real = true;
      digest_draws<Real>(
          exec_space_, transform, plan.traits().call->key(), dot(box.offset, strides) * parts,
          nest.count() * parts,
          StorageView<std::uint64_t>(reinterpret_cast<std::uint64_t*>(sums_.data), sum_count));
    };
    if constexpr (std::is_same_v<Value, float>) {
      if (distribution->dtype == float16) return run(Float16{});
      if (distribution->dtype == bfloat16) return run(BFloat16{});
    }
    if constexpr (std::is_floating_point_v<Value>) run(Value{});
  });
  return is_real;
#else
  return false;
#endif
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

// The Kokkos kernels that run Kokkos' own Random_XorShift64: one for whole tiles in dense memory,
// and one for strands, which suits any box and layout.

#include "random/xorshift64/portable_kernel.hpp"

#include <Kokkos_Random.hpp>

#include "backend/spaces.hpp"
#include "random/turn.hpp"
#include "random/xorshift64/strands.hpp"

namespace kindling::detail {
namespace {

using Lane = Kokkos::Random_XorShift64<GpuExec>;

/// Like a state of Kokkos' pool, but computed from the key, so that none is stored or locked.
KOKKOS_FORCEINLINE_FUNCTION Lane lane_of(Key key, std::uint64_t index) {
  return {scalar::lane_state(key, index)};
}

/// A warp is a tile, and a thread a lane. Every store is at a constant offset from one pointer.
template <class Transform, class Store>
struct TileKernel {
  Transform transform;
  Store store;
  Key key;
  std::uint64_t first_lane;

  KOKKOS_FUNCTION void operator()(std::uint64_t item) const {
    Lane lane = lane_of(key, first_lane + item);
    const auto start =
        static_cast<std::int64_t>(item / tile_lanes * Transform::tile_size + item % tile_lanes);
    constexpr int rows = Transform::tile_size / tile_lanes;
    // A store in any dtype is too long to repeat, and float64's coefficients would spill registers.
    if constexpr (std::is_same_v<Store, StoreInDType> ||
                  std::is_same_v<Transform, scalar::Normal64>) {
      KINDLING_NOT_UNROLLED
      for (int row = 0; row < rows; row += Transform::values) make_turn(lane, start, row);
    } else {
      KINDLING_UNROLLED
      for (int row = 0; row < rows; row += Transform::values) make_turn(lane, start, row);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void make_turn(Lane& lane, std::int64_t start, int row) const {
    const Turn turn(transform, lane);
    for (int v = 0; v < Transform::values; ++v)
      store(start + std::int64_t{row + v} * tile_lanes, turn.values[v]);
  }
};

enum class Spacing : std::uint8_t { even, indexed };

template <class Transform, class Store, Spacing Places, bool Finished>
struct StrandKernel {
  Transform transform;
  Store store;
  Key key;
  Distribution distribution;
  Strands strands;

  static constexpr int tile_rows = Transform::tile_size / tile_lanes;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const auto at = strands.items.offsets(item);
    const std::int64_t place = at.of[Strands::place_in_run];
    const auto count = static_cast<int>(
        Kokkos::min<std::int64_t>((strands.length - place + tile_lanes - 1) >> 5, tile_rows));
    if (count <= 0) return;
    std::uint64_t number = strands.first + at.of[Traversal::in_numbers];
    std::int64_t offset = at.of[Traversal::in_memory];
    auto rows = static_cast<int>(Kokkos::min<std::int64_t>(
        strands.rows.size - at.of[Strands::row_number], strands.rows_an_item));
    KINDLING_NOT_UNROLLED
    do {
      make_strand(number, count, place, offset);
      number += strands.rows.stride[Traversal::in_numbers];
      offset += strands.rows.stride[Traversal::in_memory];
    } while (--rows > 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION void make_strand(std::uint64_t number, int count, std::int64_t place,
                                               std::int64_t offset) const {
    std::uint64_t lane_index = number / Transform::tile_size * tile_lanes + number % tile_lanes;
    const unsigned first_row = number / tile_lanes % tile_rows;
    int steps_before = static_cast<int>(first_row / Transform::values * Transform::words);
    // Counts the strand's values. The first turn may begin with one that comes before them.
    int i = -static_cast<int>(first_row % Transform::values);
    int tile_end = tile_rows - static_cast<int>(first_row);
    const std::int64_t step = tile_lanes * strands.stride;
    Store cursor = store;
    cursor.advance(i < 0 ? offset - step : offset);
    KINDLING_NOT_UNROLLED
    do {
      Lane lane = lane_of(key, lane_index);
      KINDLING_NOT_UNROLLED
      for (; steps_before > 0; --steps_before) lane.urand64();
      const int end = Kokkos::min(tile_end, count);
      KINDLING_NOT_UNROLLED
      do {
        const Turn turn(transform, lane);
        for (int v = 0; v < Transform::values; ++v, ++i, cursor.advance(step)) {
          if (static_cast<unsigned>(i) < static_cast<unsigned>(count))
            write(cursor, turn.values[v], number, place, i * tile_lanes);
        }
      } while (i < end);
      lane_index += tile_lanes;
      tile_end += tile_rows;
    } while (i < count);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(const Store& cursor, typename Transform::Value value,
                                         [[maybe_unused]] std::uint64_t number,
                                         [[maybe_unused]] std::int64_t place,
                                         [[maybe_unused]] unsigned along) const {
    if constexpr (Finished) value = scalar::finished(distribution, key, number + along, value);
    if constexpr (Places == Spacing::even) {
      cursor(0, value);
    } else {
      cursor(strands.places.offsets(place + along).of[0], value);
    }
  }
};

template <class Transform>
class Launcher {
 public:
  Launcher(const Transform& transform, const Distribution& distribution, Key key,
           const Traversal& to)
      : transform_(transform), distribution_(distribution), key_(key), to_(to) {}

  void draw() const {
    const Strands all = strands_of(to_, tile_size);
    if (!all.is_one_dense_run() || distribution_.needs_finishing()) return draw_strands(all, 0);
    const std::int64_t head = (tile_size - all.first % tile_size) % tile_size;
    const std::int64_t tiles = (all.length - head) / tile_size;
    // So few values take less time than one more launch.
    constexpr std::int64_t least_tiles = 16;
    if (tiles < least_tiles) return draw_strands(all, 0);
    const std::int64_t done = head + tiles * tile_size;
    if (head > 0) draw_strands(strands_of_dense_run(all.first, head, tile_size), 0);
    draw_tiles((all.first + head) / tile_size, tiles, head);
    if (done < all.length)
      draw_strands(strands_of_dense_run(all.first + done, all.length - done, tile_size), done);
  }

 private:
  using Value = typename Transform::Value;
  static constexpr int tile_size = Transform::tile_size;

  StoreInDType store_from(std::int64_t offset) const {
    return {to_.data + offset * element_size(distribution_.dtype), distribution_.dtype};
  }

  template <class Kernel>
  void run(std::int64_t items, std::int64_t values, const Kernel& kernel) const {
    static const std::string label = "kindling::draw";
    // A value takes the host as long as storing this many bytes would.
    constexpr std::int64_t effort = 16;
    launch(to_.executor, label, items, std::min(values, INT64_MAX / effort) * effort, kernel);
  }

  void draw_tiles(std::int64_t first_tile, std::int64_t tiles, std::int64_t offset) const {
    const auto with = [&]<class Store>(const Store& store) {
      run(tiles * tile_lanes, tiles * tile_size,
          TileKernel<Transform, Store>{transform_, store, key_,
                                       static_cast<std::uint64_t>(first_tile) * tile_lanes});
    };
    const StoreInDType any = store_from(offset);
    if constexpr (std::is_same_v<Value, float>) {
      if (any.dtype == float16) return with(StoreAs<Float16>{static_cast<Float16*>(any.data)});
      if (any.dtype == bfloat16) return with(StoreAs<BFloat16>{static_cast<BFloat16*>(any.data)});
    }
    if constexpr (std::is_integral_v<Value>) {
      with(any);
    } else {
      with(StoreAs<Value>{static_cast<Value*>(any.data)});
    }
  }

  template <Spacing Places, bool Finished = false, class Store>
  void run_strands(const Strands& strands, const Store& store) const {
    run(strands.items.count(), strands.values,
        StrandKernel<Transform, Store, Places, Finished>{transform_, store, key_, distribution_,
                                                         strands});
  }

  void draw_strands(const Strands& strands, std::int64_t offset) const {
    const StoreInDType any = store_from(offset);
    const bool even = strands.stride != 0;
    if constexpr (is_normal<Transform>) {
      if (distribution_.needs_finishing())
        return even ? run_strands<Spacing::even, true>(strands, any)
                    : run_strands<Spacing::indexed, true>(strands, any);
    }
    if constexpr (std::is_same_v<Value, float>) {
      if (even && any.dtype == float32)
        return run_strands<Spacing::even>(strands, StoreAs<float>{static_cast<float*>(any.data)});
    }
    return even ? run_strands<Spacing::even>(strands, any)
                : run_strands<Spacing::indexed>(strands, any);
  }

  const Transform& transform_;
  const Distribution& distribution_;
  Key key_;
  const Traversal& to_;
};

}  // namespace

void draw_portably(const Distribution& distribution, Key key, const Traversal& traversal) {
  scalar::visit_transform(distribution, [&](const auto& transform) {
    Launcher(transform, distribution, key, traversal).draw();
  });
}

}  // namespace kindling::detail

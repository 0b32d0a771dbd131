// The portable kernels of xorshift64, which draw from Kokkos' own Random_XorShift64. TileKernel
// makes whole tiles in dense memory, ColumnKernel suits any box and layout, and the last makes rows
// by id.

#include <Kokkos_Random.hpp>

#include "backend/launch.hpp"
#include "loops/elements.hpp"
#include "random/engine.hpp"
#include "random/kernel_parts.hpp"
#include "random/tile_lane.hpp"
#include "random/transforms.hpp"
#include "random/xorshift64/columns.hpp"
#include "random/xorshift64/kernels.hpp"

namespace kindling::detail {
namespace {

/// Makes whole tiles in dense memory. This is where nearly all of a large randn's time goes.
template <class Transform, class Store>
struct TileKernel {
  Transform transform;
  Store store;
  /// Its first lane is that of the first tile to be made.
  Key key;

  /// Kokkos' loop costs a thread as much as one of its values.
  static constexpr int items_per_thread = 4;

  KOKKOS_FUNCTION void operator()(std::uint64_t item) const {
    KOKKOS_IF_ON_HOST((make_tile(item);))
    KOKKOS_IF_ON_DEVICE((make_lane(item);))
  }

  /// On a CPU, an item is a tile. A compiler vectorises its lanes only in short, separate passes.
  void make_tile(std::uint64_t tile) const {
    constexpr int turns = tile_steps / Transform::words;
    std::uint64_t states[tile_lanes];
    for (int lane = 0; lane < tile_lanes; ++lane) {
      states[lane] = scalar::unless_zero(scalar::lane_state(key, tile * tile_lanes + lane),
                                         scalar::instead_of_zero);
    }
    // These are Random_XorShift64's steps. With an array of its objects, the kernel is an eighth
    // slower.
    typename Transform::Input inputs[2][turns * tile_lanes];
    for (int step = 0; step < tile_steps; ++step) {
      for (int lane = 0; lane < tile_lanes; ++lane) {
        const std::uint64_t word = scalar::word_of(states[lane] = scalar::xorshift(states[lane]));
        const int i = step / Transform::words * tile_lanes + lane;
        if constexpr (sizeof(typename Transform::Input) == 4) {
          scalar::load_halves(&word, inputs[0][i], inputs[1][i]);
        } else {
          inputs[step % Transform::words][i] = word;
        }
      }
    }
    [[maybe_unused]] typename Transform::Value squares[turns * tile_lanes];
    if constexpr (is_normal<Transform>) {
      for (int i = 0; i < turns * tile_lanes; ++i) {
        const typename Transform::Input input[] = {inputs[0][i], inputs[1][i]};
        squares[i] = Transform::uniform(input);
      }
      for (auto& square : squares) square = scalar::minus_two_log(square);
    }
    for (int turn = 0; turn < turns; ++turn) {
      const auto start =
          static_cast<std::int64_t>(tile * Transform::tile_size) + turn * Transform::turn_size;
      for (int lane = 0, i = turn * tile_lanes; lane < tile_lanes; ++lane, ++i) {
        constexpr int last = sizeof(typename Transform::Input) == 4 ? 1 : Transform::words - 1;
        const typename Transform::Input input[] = {inputs[0][i], inputs[last][i]};
        typename Transform::Value values[Transform::values];
        if constexpr (is_normal<Transform>) {
          scalar::normal_pair(squares[i], Transform::angle(input), transform.scaling, values);
        } else {
          transform(input, values);
        }
        for (int v = 0; v < Transform::values; ++v) store(start + v * tile_lanes + lane, values[v]);
      }
    }
  }

  /// On a GPU, an item is a lane and a warp a tile. Each store is at a constant offset from one
  /// address.
  KOKKOS_FUNCTION void make_lane(std::uint64_t item) const {
    const auto start =
        static_cast<std::int64_t>(item / tile_lanes * Transform::tile_size + item % tile_lanes);
    // A store in any dtype is too long to repeat, and float64's coefficients would spill registers.
    constexpr bool unrolled =
        !std::is_same_v<Store, StoreInDType> && !std::is_same_v<Transform, scalar::Normal64>;
    for_each_row<unrolled>(transform, TileLane(key, item), [&](int row, auto value) {
      store(start + std::int64_t{row} * tile_lanes, value);
    });
  }
};

enum class Spacing : std::uint8_t { even, indexed };

template <class Transform, class Store, Spacing Places, bool Finished>
struct ColumnKernel {
  Transform transform;
  Store store;
  Key key;
  Distribution distribution;
  TileColumns columns;

  static constexpr int items_per_thread = 1;
  static constexpr int tile_rows = Transform::tile_size / tile_lanes;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const auto at = columns.items.offsets(item);
    const std::int64_t place = at.of[TileColumns::place_in_run];
    const auto count = static_cast<int>(
        Kokkos::min<std::int64_t>((columns.length - place + tile_lanes - 1) >> 5, tile_rows));
    if (count <= 0) return;
    std::uint64_t number = columns.first + at.of[BoxLoops::in_numbers];
    std::int64_t offset = at.of[BoxLoops::in_memory];
    auto rows = static_cast<int>(Kokkos::min<std::int64_t>(
        columns.rows.size - at.of[TileColumns::row_number], columns.rows_per_item));
    KINDLING_NOT_UNROLLED
    do {
      make_column(number, count, place, offset);
      number += columns.rows.stride[BoxLoops::in_numbers];
      offset += columns.rows.stride[BoxLoops::in_memory];
    } while (--rows > 0);
  }

  KOKKOS_FORCEINLINE_FUNCTION void make_column(std::uint64_t number, int count, std::int64_t place,
                                               std::int64_t offset) const {
    std::uint64_t lane_index = number / Transform::tile_size * tile_lanes + number % tile_lanes;
    const unsigned first_row = number / tile_lanes % tile_rows;
    int steps_before = static_cast<int>(first_row / Transform::values * Transform::words);
    // Counts the column's values. The first turn may begin with one that comes before them.
    int i = -static_cast<int>(first_row % Transform::values);
    int tile_end = tile_rows - static_cast<int>(first_row);
    const std::int64_t step = tile_lanes * columns.stride;
    if (i < 0) offset -= step;
    KINDLING_NOT_UNROLLED
    do {
      Kokkos::Random_XorShift64<GpuExec> lane(scalar::lane_state(key, lane_index));
      KINDLING_NOT_UNROLLED
      for (; steps_before > 0; --steps_before) lane.urand64();
      const int end = Kokkos::min(tile_end, count);
      KINDLING_NOT_UNROLLED
      do {
        const Turn turn(transform, lane);
        for (int v = 0; v < Transform::values; ++v, ++i, offset += step) {
          if (static_cast<unsigned>(i) < static_cast<unsigned>(count))
            write(offset, turn.values[v], number, place, i * tile_lanes);
        }
      } while (i < end);
      lane_index += tile_lanes;
      tile_end += tile_rows;
    } while (i < count);
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(std::int64_t offset, typename Transform::Value value,
                                         [[maybe_unused]] std::uint64_t number,
                                         [[maybe_unused]] std::int64_t place,
                                         [[maybe_unused]] unsigned along) const {
    if constexpr (Finished) value = scalar::finished(distribution, key, number + along, value);
    if constexpr (Places == Spacing::even) {
      store(offset, value);
    } else {
      store(offset + columns.places.offsets(place + along).of[0], value);
    }
  }
};

template <class Transform>
class Launcher {
 public:
  Launcher(const Transform& transform, const Distribution& distribution, Key key,
           const BoxLoops& to)
      : transform_(transform), distribution_(distribution), key_(key), to_(to) {}

  void draw() const {
    const TileColumns all = columns_of(to_, tile_size);
    if (!all.is_one_dense_run() || distribution_.needs_finishing()) return draw_columns(all, 0);
    const std::int64_t head = (tile_size - all.first % tile_size) % tile_size;
    const std::int64_t tiles = (all.length - head) / tile_size;
    // So few values take less time than one more launch.
    constexpr std::int64_t least_tiles = 16;
    if (tiles < least_tiles) return draw_columns(all, 0);
    const std::int64_t done = head + tiles * tile_size;
    if (head > 0) draw_columns(columns_of_dense_run(all.first, head, tile_size), 0);
    draw_tiles((all.first + head) / tile_size, tiles, head);
    if (done < all.length)
      draw_columns(columns_of_dense_run(all.first + done, all.length - done, tile_size), done);
  }

 private:
  using Value = typename Transform::Value;
  static constexpr int tile_size = Transform::tile_size;

  template <class Kernel>
  void run(std::string_view name, std::int64_t items, std::int64_t values,
           const Kernel& kernel) const {
    // A value takes the host as long as storing this many bytes would.
    constexpr std::int64_t effort = 16;
    parallel_for({distribution_.name(), name},
                 {to_.exec_space, items, std::min(values, INT64_MAX / effort) * effort}, kernel);
  }

  void draw_tiles(std::int64_t first_tile, std::int64_t tiles, std::int64_t offset) const {
    const std::int64_t items =
        to_.exec_space.kind == ExecSpace::Kind::gpu ? tiles * tile_lanes : tiles;
    const auto launch = [&]<class Chosen, class Store>(const Chosen& transform,
                                                       const Store& store) {
      run("xorshift64_tiles", items, tiles * tile_size,
          TileKernel<Chosen, Store>{transform, store, key_from_tile(key_, first_tile)});
    };
    const auto with = [&](const auto& store) { launch(transform_, store); };
    const DTypeView out = reals_of(to_, offset);
#ifdef KINDLING_HAS_GPU
    if constexpr (std::is_same_v<Transform, scalar::Normal32>) {
      if (out.dtype() == float32 && is_standard(transform_))
        return launch(StandardNormal32{transform_}, StoreAs<float>{out.as<float>()});
    }
#endif
    if constexpr (std::is_same_v<Value, float>) {
      if (out.dtype() == float16) return with(StoreAs<Float16>{out.as<Float16>()});
      if (out.dtype() == bfloat16) return with(StoreAs<BFloat16>{out.as<BFloat16>()});
    }
    if constexpr (std::is_integral_v<Value>) {
      with(StoreInDType{out});
    } else {
      with(StoreAs<Value>{out.as<Value>()});
    }
  }

  template <Spacing Places, bool Finished = false, class Store>
  void run_columns(const TileColumns& columns, const Store& store) const {
    run("xorshift64_columns", columns.items.count(), columns.values,
        ColumnKernel<Transform, Store, Places, Finished>{transform_, store, key_, distribution_,
                                                         columns});
  }

  void draw_columns(const TileColumns& columns, std::int64_t offset) const {
    const StoreInDType any{reals_of(to_, offset)};
    const bool even = columns.stride != 0;
    if constexpr (is_normal<Transform>) {
      if (distribution_.needs_finishing())
        return even ? run_columns<Spacing::even, true>(columns, any)
                    : run_columns<Spacing::indexed, true>(columns, any);
    }
    if constexpr (std::is_same_v<Value, float>) {
      if (even && any.out.dtype() == float32)
        return run_columns<Spacing::even>(columns, StoreAs<float>{any.out.as<float>()});
    }
    return even ? run_columns<Spacing::even>(columns, any)
                : run_columns<Spacing::indexed>(columns, any);
  }

  const Transform& transform_;
  const Distribution& distribution_;
  Key key_;
  const BoxLoops& to_;
};

struct DrawnInteger {
  Draws draws;
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t number) const {
    return integer_at(draws, number);
  }
};

template <class Real>
struct DrawnReal {
  Draws draws;
  Distribution distribution;
  int parts;

  KOKKOS_FUNCTION ComplexParts<Real> operator()(std::int64_t number) const {
    ComplexParts<Real> value{};
    KINDLING_NOT_UNROLLED
    for (int part = parts - 1; part >= 0; --part) value = {real(parts * number + part), value.re};
    return value;
  }

  KOKKOS_FUNCTION Real real(std::uint64_t number) const {
    Real value = 0;
    if constexpr (std::is_same_v<Real, double>) {
      value = exact::double_at(draws, number);
    } else {
      value = exact::float_at(draws, number);
    }
    return distribution.needs_finishing() ? scalar::finished(distribution, draws.key, number, value)
                                          : value;
  }
};

}  // namespace

void draw_portably(const Distribution& distribution, Key key, const BoxLoops& to) {
  scalar::visit_transform(distribution, [&](const auto& transform) {
    Launcher(transform, distribution, key, to).draw();
  });
}

void draw_rows_portably(const Distribution& distribution, Key key, const RowDestination& to) {
  const Label label{distribution.name(), "xorshift64_rows"};
  const Draws draws = draws_from(distribution, key);
  const int parts = is_complex(to.whole.dtype) ? 2 : 1;
  if (!draws.is_real()) return fill_from_number(label, DrawnInteger{draws}, to);
  if (distribution.dtype == float64)
    return fill_from_number(label, DrawnReal<double>{draws, distribution, parts}, to);
  fill_from_number(label, DrawnReal<float>{draws, distribution, parts}, to);
}

}  // namespace kindling::detail

#include "random/portable_kernel.hpp"

#include <kindling/random/pool_supply.hpp>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/spaces.hpp"
#include "core/tensor_impl.hpp"
#include "random/scalar_transforms.hpp"

namespace kindling::detail {
namespace {

/// Like Kokkos::Random_XorShift64_Pool, but state i is computed from the key instead of stored, so
/// there is one for every lane of every tile and none needs a lock.
struct PositionalPool {
  Key key;

  KOKKOS_FUNCTION Kokkos::Random_XorShift64<GpuExec> get_state(std::uint64_t index,
                                                               std::int64_t /*item*/) const {
    return {scalar::lane_state(key, index)};
  }
  KOKKOS_FUNCTION Key redraw_key(std::uint64_t /*word*/) const { return key; }
};

/// Words that a stock pool has drawn for a batch of work items.
struct DrawnWords {
  const std::uint64_t* words;
  std::int64_t items;

  struct Reader {
    const std::uint64_t* words;
    std::int64_t stride;
    std::int64_t next;
    KOKKOS_FUNCTION std::uint64_t urand64() { return words[(next += stride) - stride]; }
  };

  KOKKOS_FUNCTION Reader get_state(std::uint64_t /*index*/, std::int64_t item) const {
    return {words, items, item};
  }
  KOKKOS_FUNCTION Key redraw_key(std::uint64_t word) const { return {word, ~word}; }
};

/// The runs of a destination, counted in real values. A work item is one lane of one tile of one
/// run.
struct Runs {
  Walk<2> outer;
  /// Varies fastest among the items, so that a GPU's stores into a transposed layout coalesce too.
  Destination::Axis across;
  std::int64_t first;
  std::int64_t length;
  std::int64_t stride;
  std::int64_t tiles;  ///< The most that one run touches.
  int part_bits;       ///< 1 if values pair up into complex elements.
  void* data;

  std::int64_t items() const { return outer.count() * tiles * tile_lanes * across.size; }
};

Runs runs_of(Destination destination, int tile_size) {
  const int part_bits = is_complex(destination.dtype) ? 1 : 0;
  const auto run = destination.take_run();
  const auto across = destination.walk.take(destination.axis_faster_than(run));
  const std::int64_t length = run.size << part_bits;
  return {destination.walk,
          across,
          destination.first,
          length,
          run.stride[Destination::in_memory],
          ceil_div(length - 1, tile_size) + 1,
          part_bits,
          destination.data};
}

template <class Transform, bool Truncated, class Pool>
struct DrawKernel {
  Transform transform;
  Pool pool;
  Draw draw;
  std::int64_t first_item;
  Runs runs;

  using Value = typename Transform::Value;

  KOKKOS_FUNCTION void operator()(std::int64_t item_in_batch) const {
    const std::int64_t item = first_item + item_in_batch;
    const std::int64_t column = runs.across.size == 1 ? item : item / runs.across.size;
    const std::int64_t across = item - column * runs.across.size;
    const std::int64_t lane = column % tile_lanes;
    const std::int64_t run = runs.outer.rank == 0 ? 0 : column / tile_lanes / runs.tiles;
    auto at = runs.outer.offsets(run);
    for (int a = 0; a < 2; ++a) at.of[a] += across * runs.across.stride[a];

    const std::int64_t start = (runs.first + at.of[Destination::in_stream]) << runs.part_bits;
    const std::int64_t tile = start / Transform::tile_size + column / tile_lanes - run * runs.tiles;
    auto generator = pool.get_state(tile * tile_lanes + lane, item_in_batch);
    std::int64_t place = tile * Transform::tile_size + lane - start;
    for (int step = 0; step < tile_steps && place < runs.length; step += Transform::words) {
      std::uint64_t words[2] = {generator.urand64(), 0};
      if constexpr (Transform::words == 2) words[1] = generator.urand64();
      if (place + Transform::turn_size - tile_lanes >= 0) {
        write_turn(words, start, place, at.of[Destination::in_memory]);
      }
      place += Transform::turn_size;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void write_turn(const std::uint64_t* words, std::int64_t start,
                                              std::int64_t place, std::int64_t offset) const {
    Value values[2];
    if constexpr (std::is_same_v<typename Transform::Input, scalar::U32>) {
      scalar::U32 halves[2];
      scalar::load_halves(words, halves[0], halves[1]);
      transform(halves, values);
    } else {
      transform(words, values);
    }
    for (int v = 0; v < Transform::values; ++v, place += tile_lanes) {
      if (place < 0 || place >= runs.length) continue;
      if constexpr (Truncated) {
        values[v] = scalar::truncate(draw, pool.redraw_key(words[0]), start + place, values[v]);
      }
      const std::int64_t element = offset + (place >> runs.part_bits) * runs.stride;
      write((element << runs.part_bits) + (place & runs.part_bits), values[v]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(std::int64_t index, Value value) const {
    if constexpr (std::is_integral_v<Value>) {
      store_as(draw.dtype, runs.data, index, static_cast<std::int64_t>(value));
    } else if (std::is_same_v<Value, double> || draw.dtype == DType::float32) {
      static_cast<Value*>(runs.data)[index] = value;
    } else if (draw.dtype == DType::bfloat16) {
      static_cast<BFloat16*>(runs.data)[index] = convert<BFloat16>(value);
    } else {
      static_cast<Float16*>(runs.data)[index] = convert<Float16>(value);
    }
  }
};

template <class Transform, class Pool>
void launch_draw(Executor executor, const Transform& transform, const Pool& pool, const Draw& draw,
                 const Runs& runs, std::int64_t first_item, std::int64_t items) {
  static const std::string label = "kindling::draw";
  const std::int64_t bytes = std::min(items * 128, runs.length * runs.items());
  if constexpr (std::is_same_v<Transform, scalar::Normal32> ||
                std::is_same_v<Transform, scalar::Normal64>) {
    if (draw.truncated()) {
      return launch(executor, label, items, bytes,
                    DrawKernel<Transform, true, Pool>{transform, pool, draw, first_item, runs});
    }
  }
  launch(executor, label, items, bytes,
         DrawKernel<Transform, false, Pool>{transform, pool, draw, first_item, runs});
}

Device device_of(const WordSupply& supply) {
  return supply.on_gpu() ? available_devices().back() : Device();
}

/// A new pool for each box, seeded by where the box starts, so that ranks draw distinct streams.
std::shared_ptr<const WordSupply> stock_pool(const Stream& stream, const Destination& destination) {
  const std::uint64_t seed = scalar::lane_state(stream.key, destination.first);
  std::shared_ptr<const WordSupply> supply;
  visit_space(destination.executor, [&](const auto& exec) {
    using Exec = std::remove_cvref_t<decltype(exec)>;
    supply = stream.engine == Engine::xorshift64_pool
                 ? supply_from(Kokkos::Random_XorShift64_Pool<Exec>(seed))
                 : supply_from(Kokkos::Random_XorShift1024_Pool<Exec>(seed));
  });
  return supply;
}

template <class Transform>
void draw_from_supply(const WordSupply& supply, Executor executor, const Transform& transform,
                      const Draw& draw, const Runs& runs) {
  static_assert(WordSupply::words_an_item == tile_steps);
  // On the host not a power of two, so that an item's words fall into different cache sets.
  const std::int64_t batch =
      std::min<std::int64_t>(runs.items(), supply.on_gpu() ? 1 << 20 : 16392);
  const Block block = allocate("random pool", batch * tile_steps * 8, {device_of(supply)});
  auto* words = reinterpret_cast<std::uint64_t*>(block.data);
  for (std::int64_t first = 0; first < runs.items(); first += batch) {
    const std::int64_t items = std::min(batch, runs.items() - first);
    supply.draw(executor, words, items);
    launch_draw(executor, transform, DrawnWords{words, items}, draw, runs, first, items);
  }
  fence(executor);
}

}  // namespace

Key key_from_supply(const WordSupply& supply) {
  const Tensor words = new_contiguous("random pool", {tile_steps}, uint64, {device_of(supply)});
  supply.draw(executor_for(words.device()), words.data<std::uint64_t>(), 1);
  return {words.at<std::uint64_t>({0}), words.at<std::uint64_t>({1})};
}

void draw_portably(const Draw& draw, const Stream& stream, Destination destination) {
  const Executor executor = destination.executor;
  auto supply = stream.supply;
  if (stream.uses_pool() && !supply) supply = stock_pool(stream, destination);
  scalar::visit_transform(draw, [&](const auto& transform) {
    const Runs runs = runs_of(destination, transform.tile_size);
    if (supply) {
      draw_from_supply(*supply, executor, transform, draw, runs);
    } else {
      launch_draw(executor, transform, PositionalPool{stream.key}, draw, runs, 0, runs.items());
    }
  });
}

}  // namespace kindling::detail

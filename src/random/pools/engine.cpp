// The engines on Kokkos' stock pools, whose values follow the schedule of the threads. A pool draws
// words in batches, and a portable kernel turns them into values.

#include <kindling/random/pool_supply.hpp>

#include "backend/launch.hpp"
#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "random/engine.hpp"
#include "random/kernel_parts.hpp"
#include "random/keyed_state.hpp"
#include "random/transforms.hpp"

namespace kindling {
namespace detail {
namespace {

/// One work item's words, among those that a pool has drawn for a batch.
struct DrawnWords {
  const std::uint64_t* words;
  std::int64_t stride;
  std::int64_t next;
  KOKKOS_FUNCTION std::uint64_t urand64() { return words[(next += stride) - stride]; }
};

/// An item is one lane of one tile of one run. Everything is counted in real values.
template <class Transform>
struct PoolKernel {
  /// The first two arrays of `lanes` are those of BoxLoops.
  static constexpr int place_in_tiles = 2;

  Transform transform;
  Distribution distribution;
  StoreInDType store;
  Indexer<3, max_rank + 2> lanes;
  std::int64_t first;
  /// These two describe a run.
  std::int64_t length;
  std::int64_t stride;
  /// It is 1 if the values pair up into complex elements.
  int part_bits;
  /// The words that the pool has drawn for a batch of items.
  const std::uint64_t* words = nullptr;
  std::int64_t first_item = 0;
  std::int64_t items = 0;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const auto at = lanes.offsets(first_item + item);
    const std::int64_t start = (first + at.of[BoxLoops::in_numbers]) << part_bits;
    DrawnWords lane{words, items, item};
    std::int64_t place = at.of[place_in_tiles] - start % Transform::tile_size;
    for (int step = 0; step < tile_steps && place < length; step += Transform::words) {
      if (place + Transform::turn_size - tile_lanes >= 0) {
        write(Turn(transform, lane), start, place, at.of[BoxLoops::in_memory]);
      } else {
        lane.next += Transform::words * items;
      }
      place += Transform::turn_size;
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void write(const Turn<Transform>& turn, std::int64_t start,
                                         std::int64_t place, std::int64_t offset) const {
    for (int v = 0; v < Transform::values; ++v, place += tile_lanes) {
      if (place < 0 || place >= length) continue;
      auto value = turn.values[v];
      if constexpr (is_normal<Transform>) {
        if (distribution.needs_finishing())
          value =
              scalar::finished(distribution, {turn.words[0], ~turn.words[0]}, start + place, value);
      }
      const std::int64_t element = offset + (place >> part_bits) * stride;
      store((element << part_bits) + (place & part_bits), value);
    }
  }
};

template <class Transform>
PoolKernel<Transform> kernel_for(const Transform& transform, const Distribution& distribution,
                                 BoxLoops to) {
  const StoreInDType store{reals_of(to)};
  const int part_bits = is_complex(to.dtype) ? 1 : 0;
  const auto run = to.take_run();
  const std::int64_t length = run.size << part_bits;
  // This axis varies fastest, so that a GPU's stores into a transposed layout coalesce too.
  const auto across = to.nest.take(to.axis_faster_than(run));
  Indexer<3, max_rank + 2> lanes;
  lanes.add_axis(across.size, {across.stride[0], across.stride[1], 0});
  lanes.add_axis(tile_lanes, {0, 0, 1});
  lanes.add_axis(ceil_div(length - 1, Transform::tile_size) + 1, {0, 0, Transform::tile_size});
  lanes.add_axes(to.nest);
  return {transform, distribution, store, lanes, to.first, length, run.stride[BoxLoops::in_memory],
          part_bits};
}

Device device_of(const WordSource& supply) {
  return supply.on_gpu() ? available_devices().back() : Device();
}

template <class Transform>
void draw_in_batches(const WordSource& supply, ExecSpace exec_space, PoolKernel<Transform> kernel) {
  static_assert(WordSource::words_per_item == tile_steps);
  const std::int64_t items = kernel.lanes.count();
  // On the host it is no power of two, so that an item's words fall into different cache sets.
  const std::int64_t batch = std::min<std::int64_t>(items, supply.on_gpu() ? 1 << 20 : 16392);
  const Allocation room = allocate("random pool", batch * tile_steps * 8, {device_of(supply)});
  wait_until_usable(room);
  auto* words = reinterpret_cast<std::uint64_t*>(room.data);
  for (kernel.words = words; kernel.first_item < items; kernel.first_item += batch) {
    kernel.items = std::min(batch, items - kernel.first_item);
    supply.draw(exec_space, words, kernel.items);
    parallel_for({kernel.distribution.name(), "pool"},
                 {exec_space, kernel.items, 128 * kernel.items}, kernel);
  }
  fence(exec_space);
}

using SharedWordSource = std::shared_ptr<const WordSource>;

template <template <class> class Pool>
SharedWordSource new_pool(ExecSpace exec_space, std::uint64_t seed) {
  SharedWordSource supply;
  visit_space(exec_space, [&](const auto& exec) {
    supply = word_source_of(Pool<std::remove_cvref_t<decltype(exec)>>(seed));
  });
  return supply;
}

/// A key made of a pool's next words.
Key key_from_pool(const WordSource& supply) {
  const Tensor words = new_contiguous("random pool", {tile_steps}, uint64, {device_of(supply)});
  supply.draw(exec_space_for(words.device()), words.data<std::uint64_t>(), 1);
  return {words.at<std::uint64_t>({0}), words.at<std::uint64_t>({1})};
}

/// Where a call's words come from.
struct PoolOrigin {
  /// The application's pool or, if it has given none, what makes one for each box.
  SharedWordSource borrowed{};
  SharedWordSource (*make)(ExecSpace, std::uint64_t seed) = nullptr;

  void require_usable(std::string_view function, Device device) const {
    if (is_inside_parallel_region()) {
      fail(function,
           "a Kokkos pool cannot be used from inside a parallel region; use the engine xorshift64");
    }
    if (goes_without_kokkos()) {
      fail(function,
           "a Kokkos pool needs Kokkos, which cannot run in this process; use the engine "
           "xorshift64");
    }
    if (borrowed && device_of(*borrowed) != device) {
      fail(function, "the generator's pool is on the ", borrowed->on_gpu() ? "GPU" : "host",
           ", but the tensor is not");
    }
  }
};

class PoolCall final : public KeyedCall {
 public:
  PoolCall(const EngineState& state, Key call_key, PoolOrigin origin)
      : KeyedCall(state, call_key), origin_(std::move(origin)) {}

  void draw(const Distribution& distribution, const Destination& to) const override {
    // A recipe of release 1.1.0 may have a pool for an input, which no caller has checked.
    require_usable("materialize", detail::device_of(to.exec_space));
    const BoxLoops box_loops = loops_over(to);
    // A new pool is seeded by where its box starts, so that ranks draw distinct words.
    const SharedWordSource supply =
        origin_.borrowed ? origin_.borrowed
                         : origin_.make(to.exec_space, scalar::lane_state(key(), box_loops.first));
    scalar::visit_transform(distribution, [&](const auto& transform) {
      draw_in_batches(*supply, to.exec_space, kernel_for(transform, distribution, box_loops));
    });
  }

  void require_usable(std::string_view function, Device device) const override {
    origin_.require_usable(function, device);
  }

 private:
  PoolOrigin origin_;
};

class PoolState final : public KeyedState {
 public:
  PoolState(const EngineRow& engine, std::uint64_t first_seed, PoolOrigin origin)
      : KeyedState(engine, first_seed), origin_(std::move(origin)) {}

  /// The key is drawn once, here, so that all boxes are parts of one order.
  std::unique_ptr<RandomCall> next_permutation_call(std::int64_t size) override {
    if (!origin_.borrowed) return KeyedState::next_permutation_call(size);
    require_usable("randperm", device_of(*origin_.borrowed));
    return call_with_key(key_from_pool(*origin_.borrowed));
  }

  void require_usable(std::string_view function, Device device) const override {
    origin_.require_usable(function, device);
  }
  bool is_borrowed() const override { return origin_.borrowed != nullptr; }

 private:
  std::unique_ptr<RandomCall> call_with_key(Key call_key) const override {
    return std::make_unique<PoolCall>(*this, call_key, origin_);
  }

  PoolOrigin origin_;
};

}  // namespace

std::unique_ptr<EngineState> start_xorshift64_pool(const EngineRow& row, std::uint64_t seed) {
  return std::make_unique<PoolState>(row, seed,
                                     PoolOrigin{.make = new_pool<Kokkos::Random_XorShift64_Pool>});
}

std::unique_ptr<EngineState> start_xorshift1024_pool(const EngineRow& row, std::uint64_t seed) {
  return std::make_unique<PoolState>(
      row, seed, PoolOrigin{.make = new_pool<Kokkos::Random_XorShift1024_Pool>});
}

}  // namespace detail

Generator::Generator(std::shared_ptr<const detail::WordSource> supply) : Generator() {
  const detail::EngineRow& row = detail::row_of(supply->engine());
  impl_->state = std::make_unique<detail::PoolState>(row, 0, detail::PoolOrigin{std::move(supply)});
}

}  // namespace kindling

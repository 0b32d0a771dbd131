// The kernels of philox, and which block each element comes from as PyTorch launches its own.

#pragma once

#include <cstdint>

#include "core/dtype.hpp"
#include "loops/loop_nest.hpp"
#include "loops/rows.hpp"
#include "random/distribution.hpp"
#include "random/key.hpp"

namespace kindling::detail {

/// The bounds of a uniform, as PyTorch's CUDA kernel rounds them.
struct CardBounds {
  double low;
  double range;
  /// The values, before they are rounded to the dtype, that would become the upper bound.
  double least_high;
  double greatest_high;
};

/// One of the values that a thread gets from one of its blocks.
struct Origin {
  std::uint64_t block;
  std::uint64_t thread;
  int value;
};

/// The elements [first, first + size) of one of PyTorch's kernel launches, which gives them to its
/// threads row by row.
struct Launch {
  std::int64_t first;
  std::int64_t size;
  std::int64_t threads;
  std::uint64_t first_block;
};

struct PhiloxCall {
  Distribution distribution;
  std::uint64_t seed;
  /// A quarter of the generator's offset.
  std::uint64_t first_block;
  std::int64_t size;
  std::int64_t card_threads;
  /// For the further attempts of a truncated normal, which are Kindling's own.
  Key redraw_key{};

  static constexpr std::uint64_t least_wide_range = 1 << 28;

  KINDLING_HOST_DEVICE bool takes_two_words() const {
    return distribution.kind == Distribution::Kind::integer
               ? distribution.range >= least_wide_range
               : distribution.dtype == DType::float64 && !distribution.against_chances;
  }
  KINDLING_HOST_DEVICE int values_per_block() const { return takes_two_words() ? 2 : 4; }

  /// The number of blocks by which the call moves the generator.
  std::uint64_t blocks() const {
    if (distribution.against_chances) return 3;
    if (size == 0) return 0;
    return blocks_of_launch(size) + (size > largest_launch() ? blocks_of_pieces(size) : 0);
  }

  KINDLING_HOST_DEVICE Launch launch_of(std::int64_t number) const {
    Launch launch{0, size, 0, first_block};
    // PyTorch takes blocks for the whole tensor before it finds that it must halve the launch.
    if (size > largest_launch()) launch.first_block += blocks_of_launch(size);
    while (launch.size > largest_launch()) {
      const std::int64_t half = launch.size / 2;
      if (number < launch.first + half) {
        launch.size = half;
      } else {
        launch = {launch.first + half, launch.size - half, 0,
                  launch.first_block + blocks_of_pieces(half)};
      }
    }
    launch.threads = threads_for(launch.size);
    return launch;
  }

 private:
  /// PyTorch halves a launch until its offsets in bytes fit in 31 bits.
  KINDLING_HOST_DEVICE std::int64_t largest_launch() const {
    return visit_dtype(distribution.dtype, [](auto element) {
      return static_cast<std::int64_t>((INT32_MAX - 1) / sizeof element + 1);
    });
  }

  KINDLING_HOST_DEVICE std::int64_t threads_for(std::int64_t count) const {
    return count < card_threads ? (count + 255) / 256 * 256 : card_threads;
  }

  KINDLING_HOST_DEVICE std::uint64_t blocks_of_launch(std::int64_t count) const {
    return (count - 1) / (threads_for(count) * values_per_block()) + 1;
  }

  /// Counts the blocks of all the launches that halving leaves. At any depth, the pieces have at
  /// most two sizes.
  KINDLING_HOST_DEVICE std::uint64_t blocks_of_pieces(std::int64_t count) const {
    int depth = 0;
    while (count >> depth > largest_launch()) ++depth;
    const std::int64_t small = count >> depth;
    const std::int64_t larger_ones = count - (small << depth);
    const std::uint64_t of_larger = small < largest_launch() ? blocks_of_launch(small + 1)
                                                             : blocks_of_launch((small + 1) / 2) +
                                                                   blocks_of_launch(small / 2 + 1);
    return ((std::int64_t{1} << depth) - larger_ones) * blocks_of_launch(small) +
           larger_ones * of_larger;
  }
};

/// Finds the origins of elements, without a division for those in the launch of `near`.
class Locator {
 public:
  Locator(const PhiloxCall& call, std::int64_t near)
      : call_(call), usual_(call.launch_of(near)), by_threads_(usual_.threads) {}

  KINDLING_HOST_DEVICE const PhiloxCall& call() const { return call_; }

  KINDLING_HOST_DEVICE Origin operator()(std::uint64_t number) const {
    if (call_.distribution.against_chances)
      return {call_.first_block, number / 4, static_cast<int>(number % 4)};
    const std::uint64_t place = number - usual_.first;
    if (place < static_cast<std::uint64_t>(usual_.size))
      return in_row(usual_, place, by_threads_.quotient(place));
    const Launch other = call_.launch_of(static_cast<std::int64_t>(number));
    return in_row(other, number - other.first, (number - other.first) / other.threads);
  }

 private:
  KINDLING_HOST_DEVICE Origin in_row(const Launch& launch, std::uint64_t place,
                                     std::uint64_t row) const {
    const int bits = call_.takes_two_words() ? 1 : 2;
    return {launch.first_block + (row >> bits), place - row * launch.threads,
            static_cast<int>(row & ((1 << bits) - 1))};
  }

  PhiloxCall call_;
  Launch usual_;
  Divisor by_threads_;
};

// The tuned kernels, in tuned.cpp, which run on the calling thread. `bounds` matters only to a
// uniform.

/// Makes the elements [first, first + count). Each block is made once for all its values among
/// them.
void draw_philox_run(const PhiloxCall& call, const CardBounds& bounds, std::int64_t first,
                     std::int64_t count, void* out);
/// Makes the values of any numbers, as a Gatherer does.
void draw_philox_scattered(const PhiloxCall& call, const CardBounds& bounds,
                           const std::uint64_t* numbers, int count, void* out);

// The portable kernels, in portable.cpp.

void draw_philox_portably(const PhiloxCall& call, const CardBounds& bounds, const Destination& to);
void draw_philox_portably(const PhiloxCall& call, const CardBounds& bounds,
                          const RowDestination& to);

}  // namespace kindling::detail

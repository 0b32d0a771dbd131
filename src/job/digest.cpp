// Digests a box, or a constant.

#include "job/digest.hpp"

#include <atomic>
#include <cstring>

#include "backend/threads.hpp"
#include "job/digest_kernel.hpp"
#include "job/digest_weights.hpp"
#include "loops/loop_nest.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t period = digest_period;

struct Table {
  alignas(64) std::uint32_t weights[period];
  alignas(64) std::uint32_t next_weights[period];
  std::uint64_t sum_before[period + 1];

  Table() {
    sum_before[0] = 0;
    for (std::int64_t j = 0; j < period; ++j) {
      weights[j] = digest_weight(j);
      next_weights[j] = digest_weight(j + 1);
      sum_before[j + 1] = sum_before[j] + weights[j];
    }
  }
};

/// digest_ratio^n, and the sum of the powers below it.
struct Powers {
  std::uint64_t power = 1;
  std::uint64_t sum_below = 0;

  explicit Powers(std::int64_t n) {
    for (std::int64_t bit = n == 0 ? -1 : 63 - __builtin_clzll(n); bit >= 0; --bit) {
      sum_below *= 1 + power;
      power *= power;
      if ((n >> bit & 1) == 0) continue;
      sum_below += power;
      power *= digest_ratio;
    }
  }
};

/// Adds up runs of units that come in ascending order.
class Accumulator {
 public:
  explicit Accumulator(std::int64_t unit_bytes) : unit_bytes_(unit_bytes) {}
  std::uint64_t total() const { return total_; }

  void add(const std::byte* units, std::int64_t first, std::int64_t count) {
    static const Table table;
    while (count > 0) {
      power_ *= Powers(first / period - period_).power;
      period_ = first / period;
      const std::int64_t start = first % period;
      const std::int64_t piece = std::min(period - start, count);
      const std::uint64_t ones = table.sum_before[start + piece] - table.sum_before[start];
      total_ += power_ * (ones + weighted_sum(units, unit_bytes_, piece, table.weights + start,
                                              table.next_weights + start));
      units += piece * unit_bytes_;
      first += piece;
      count -= piece;
    }
  }

 private:
  std::int64_t unit_bytes_;
  std::int64_t period_ = 0;
  std::uint64_t power_ = 1;
  std::uint64_t total_ = 0;
};

}  // namespace

std::uint64_t digest_box(const void* values, DType dtype, const Shape& sizes, const Box& box) {
  const std::int64_t count = product(box.extent);
  if (count == 0) return 0;
  const std::int64_t width = element_size(dtype);
  const std::int64_t units = width / unit_bytes_of(dtype);
  const Shape strides = row_major_strides(sizes);
  const std::int64_t origin = dot(box.offset, strides);
  LoopNest<1> outer(box.extent, {&strides});
  const std::int64_t length =
      outer.axes[outer.rank - 1].stride[0] == 1 ? outer.take_last().size : 1;
  const Indexer<1> rows(outer);

  std::atomic<std::uint64_t> total = 0;
  parallel_ranges({"digest", "tuned"}, {{}, ceil_div(count, period), count * width},
                  [&](std::int64_t begin, std::int64_t end) {
                    Accumulator sum(unit_bytes_of(dtype));
                    end = std::min(end * period, count);
                    for (std::int64_t done = begin * period, piece = 0; done < end; done += piece) {
                      piece = std::min(length - done % length, end - done);
                      const std::int64_t first =
                          origin + rows.offsets(done / length).of[0] + done % length;
                      sum.add(static_cast<const std::byte*>(values) + done * width, first * units,
                              piece * units);
                    }
                    total += sum.total();
                  });
  return total;
}

std::uint64_t digest_constant(RawElement value, DType dtype, std::int64_t count) {
  const std::int64_t width = element_size(dtype);
  const std::int64_t unit_bytes = unit_bytes_of(dtype);
  const std::int64_t units = count * (width / unit_bytes);
  std::byte pattern[4 * period];
  for (std::int64_t at = 0; at < period * unit_bytes; at += width)
    std::memcpy(pattern + at, &value, width);
  Accumulator whole(unit_bytes);
  Accumulator rest(unit_bytes);
  whole.add(pattern, 0, period);
  rest.add(pattern, 0, units % period);
  const Powers powers(units / period);
  return whole.total() * powers.sum_below + rest.total() * powers.power;
}

}  // namespace kindling::detail

#include "io/digest.hpp"

#include <atomic>
#include <charconv>
#include <cstring>
#include <iomanip>

#include "core/backend.hpp"
#include "core/fail.hpp"
#include "core/walk.hpp"
#include "io/digest_kernel.hpp"
#include "random/scalar_transforms.hpp"

namespace kindling::detail {
namespace {

/// Unit j has the odd weight table[j % block] * ratio^(j / block).
constexpr std::int64_t block = 1024;
constexpr std::uint64_t ratio = scalar::golden;

struct Table {
  alignas(64) std::uint32_t weights[block];
  alignas(64) std::uint32_t next_weights[block];
  std::uint64_t sum_before[block + 1];

  Table() {
    const auto weight = [](std::int64_t j) {
      return static_cast<std::uint32_t>(scalar::mix(j + 1) >> 32) | 1;
    };
    sum_before[0] = 0;
    for (std::int64_t j = 0; j < block; ++j) {
      weights[j] = weight(j);
      next_weights[j] = weight(j + 1);
      sum_before[j + 1] = sum_before[j] + weights[j];
    }
  }
};

/// ratio^n, and the sum of the powers below it.
struct Powers {
  std::uint64_t power = 1;
  std::uint64_t sum_below = 0;

  explicit Powers(std::int64_t n) {
    for (std::int64_t bit = n == 0 ? -1 : 63 - __builtin_clzll(n); bit >= 0; --bit) {
      sum_below *= 1 + power;
      power *= power;
      if ((n >> bit & 1) == 0) continue;
      sum_below += power;
      power *= ratio;
    }
  }
};

std::int64_t unit_bytes_of(DType dtype) { return std::min<std::int64_t>(element_size(dtype), 4); }

/// Adds up runs of units that come in ascending order.
class Accumulator {
 public:
  explicit Accumulator(std::int64_t unit_bytes) : unit_bytes_(unit_bytes) {}
  std::uint64_t total() const { return total_; }

  void add(const std::byte* units, std::int64_t first, std::int64_t count) {
    static const Table table;
    while (count > 0) {
      power_ *= Powers(first / block - block_).power;
      block_ = first / block;
      const std::int64_t start = first % block;
      const std::int64_t piece = std::min(block - start, count);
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
  std::int64_t block_ = 0;
  std::uint64_t power_ = 1;
  std::uint64_t total_ = 0;
};

}  // namespace

std::uint64_t digest_box(const void* values, DType dtype, const Shape& sizes, const Box& box) {
  static const std::string label = "kindling::digest";
  const std::int64_t count = product(box.extent);
  if (count == 0) return 0;
  const std::int64_t width = element_size(dtype);
  const std::int64_t units = width / unit_bytes_of(dtype);
  const Shape strides = row_major_strides(sizes);
  Walk<1> rows(box.extent, {&strides});
  const std::int64_t length = rows.axes[rows.rank - 1].stride[0] == 1 ? rows.take_last().size : 1;
  const std::int64_t origin = dot(box.offset, strides);

  std::atomic<std::uint64_t> total = 0;
  split_among_threads(
      {}, label, ceil_div(count, block), count * width, [&](std::int64_t begin, std::int64_t end) {
        Accumulator sum(unit_bytes_of(dtype));
        end = std::min(end * block, count);
        for (std::int64_t done = begin * block, piece = 0; done < end; done += piece) {
          piece = std::min(length - done % length, end - done);
          const std::int64_t first = origin + rows.offsets(done / length).of[0] + done % length;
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
  std::byte pattern[4 * block];
  for (std::int64_t at = 0; at < block * unit_bytes; at += width)
    std::memcpy(pattern + at, &value, width);
  Accumulator whole(unit_bytes);
  Accumulator rest(unit_bytes);
  whole.add(pattern, 0, block);
  rest.add(pattern, 0, units % block);
  const Powers powers(units / block);
  return whole.total() * powers.sum_below + rest.total() * powers.power;
}

std::string digest_text(std::uint64_t digest) {
  return concat(std::hex, std::setfill('0'), std::setw(16), digest);
}

std::optional<std::uint64_t> parse_digest(std::string_view text) {
  std::uint64_t digest = 0;
  std::from_chars(text.data(), text.data() + text.size(), digest, 16);
  return digest_text(digest) == text ? std::optional(digest) : std::nullopt;
}

}  // namespace kindling::detail

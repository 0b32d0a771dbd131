// Which thread takes which piece of a loop.

#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/arithmetic.hpp"

namespace kindling::detail {

/// Each thread begins with an even share, and so mostly meets the memory that it first touched. One
/// that runs out takes the later half of what is left to another.
class PieceRanges {
 public:
  PieceRanges(std::uint32_t pieces, std::int64_t threads) : slots_(threads) {
    for (std::int64_t t = 0; t < threads; ++t) {
      slots_[t].left = Range{static_cast<std::uint32_t>(share_start(pieces, threads, t)),
                             static_cast<std::uint32_t>(share_start(pieces, threads, t + 1))};
    }
  }

  std::optional<std::uint32_t> take(std::size_t thread) {
    std::atomic<Range>& own = slots_[thread].left;
    for (Range seen = own; seen.begin < seen.end;) {
      if (own.compare_exchange_weak(seen, {seen.begin + 1, seen.end})) return seen.begin;
    }
    for (std::size_t distance = 1; distance < slots_.size(); ++distance) {
      std::atomic<Range>& other = slots_[(thread + distance) % slots_.size()].left;
      for (Range seen = other; seen.begin < seen.end;) {
        const std::uint32_t middle = seen.begin + (seen.end - seen.begin) / 2;
        if (!other.compare_exchange_weak(seen, {seen.begin, middle})) continue;
        own = Range{middle + 1, seen.end};
        return middle;
      }
    }
    return std::nullopt;
  }

 private:
  struct alignas(8) Range {
    std::uint32_t begin;
    std::uint32_t end;
  };
  struct alignas(64) Slot {
    std::atomic<Range> left;
  };

  std::vector<Slot> slots_;
};

}  // namespace kindling::detail

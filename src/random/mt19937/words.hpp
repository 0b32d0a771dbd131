// The words of MT19937 at any position.

#pragma once

#include <cstdint>

#include "random/mt19937/kernels.hpp"

namespace kindling::detail {

inline constexpr int mt_most_words = 2048;

/// Outputs [position, position + count) of std::mt19937(seed), with `count` at most mt_most_words
/// and rounded up to a multiple of mt_batch. Each thread remembers where it last read, so reading
/// on is cheap, and anywhere else costs one jump.
void mt_words(std::uint32_t seed, std::uint64_t position, std::int64_t count, std::uint32_t* words);

/// A stretch of a seed's words.
class MtWords {
 public:
  MtWords(std::uint64_t seed, std::uint64_t position, std::int64_t count) {
    mt_words(static_cast<std::uint32_t>(seed), position, count, words_);
  }
  const std::uint32_t* data() const { return words_; }
  std::uint64_t wide(std::int64_t i) const {
    return std::uint64_t{words_[2 * i]} << 32 | words_[2 * i + 1];
  }
  std::uint64_t low_53_bits(std::int64_t i) const { return wide(i) << 11 >> 11; }

 private:
  alignas(64) std::uint32_t words_[mt_most_words];
};

}  // namespace kindling::detail

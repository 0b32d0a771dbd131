// The words of MT19937 at any position, and the Highway kernels that make values of them.

#pragma once

#include <cstdint>
#include <span>

#include "random/distribution.hpp"

namespace kindling::detail {

inline constexpr int mt_state_words = 624;
inline constexpr int mt_batch = 64;
/// The state, rounded up to whole batches.
inline constexpr int mt_padded_state = 640;

// These are in tuned.cpp. Their counts are multiples of mt_batch.

/// Continues the untempered sequence into next[0, count) from the 624 words before it.
void mt_extend(std::uint32_t* next, std::int64_t count);

/// sum[j] is the XOR of sequence[e + j] over the exponents, for j below mt_padded_state.
void mt_combine(const std::uint32_t* sequence, std::span<const std::uint16_t> exponents,
                std::uint32_t* sum);

void mt_temper(const std::uint32_t* raw, std::int64_t count, std::uint32_t* words);

void mt_uniforms(const Distribution& distribution, const std::uint32_t* words, std::int64_t count,
                 float* out);

/// PyTorch's blocks of 16: eight radii and eight angles give eight cosines and eight sines.
void mt_normal_blocks(const Distribution& distribution, const std::uint32_t* words,
                      std::int64_t count, float* out);

/// Box-Muller in double from the low 53 bits of each radius and angle.
void mt_normal_pairs(const Distribution& distribution, const std::uint64_t* radii,
                     const std::uint64_t* angles, std::int64_t count, double* cosines,
                     double* sines);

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

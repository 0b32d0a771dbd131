// The vector kernels of the mt19937 engine. Counts are multiples of mt_batch.

#pragma once

#include <cstdint>
#include <span>

#include "random/distribution.hpp"

namespace kindling::detail {

inline constexpr int mt_state_words = 624;
inline constexpr int mt_batch = 64;
/// The state, rounded up to whole batches.
inline constexpr int mt_padded_state = 640;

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

}  // namespace kindling::detail

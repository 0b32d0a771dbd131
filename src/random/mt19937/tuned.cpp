// MT19937's recurrence and PyTorch's transforms, with vectors.

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>

#include "backend/simd.hpp"
#include "random/mt19937/words.hpp"
#include "random/transforms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "random/mt19937/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

#include "random/target_transforms.inc"

void mt_extend(std::uint32_t* next, std::int64_t count) {
  for (std::int64_t i = 0; i < count; i += lanes_in<U32>) {
    const std::uint32_t* oldest = next + i - mt_state_words;
    const U32 joined = (load(oldest) & 0x80000000) | (load(oldest + 1) & 0x7fffffff);
    store(next + i, load(oldest + 397) ^ (joined >> 1) ^ ((U32(0) - (joined & 1)) & 0x9908b0df));
  }
}

void mt_combine(const std::uint32_t* sequence, std::span<const std::uint16_t> exponents,
                std::uint32_t* sum) {
  constexpr int width = lanes_in<U32>;
  for (int j = 0; j < mt_padded_state; j += 2 * width) {
    U32 first = 0;
    U32 second = 0;
    for (const std::uint16_t exponent : exponents) {
      first = first ^ load(sequence + exponent + j);
      second = second ^ load(sequence + exponent + j + width);
    }
    store(sum + j, first);
    store(sum + j + width, second);
  }
}

void mt_temper(const std::uint32_t* raw, std::int64_t count, std::uint32_t* words) {
  for (std::int64_t i = 0; i < count; i += lanes_in<U32>) {
    U32 word = load(raw + i);
    word = word ^ (word >> 11);
    word = word ^ ((word << 7) & 0x9d2c5680);
    word = word ^ ((word << 15) & 0xefc60000);
    store(words + i, word ^ (word >> 18));
  }
}

void mt_uniforms(const Distribution& distribution, const std::uint32_t* words, std::int64_t count,
                 float* out) {
  const auto scaling = scaling_of<float>(distribution);
  for (std::int64_t i = 0; i < count; i += lanes_in<F32>) {
    const F32 unit = exactly(load(words + i) & 0xffffff) * 0x1p-24F;
    store(out + i, fused(unit, F32(scaling.scale), F32(scaling.shift)));
  }
}

void mt_normal_blocks(const Distribution& distribution, const std::uint32_t* words,
                      std::int64_t count, float* out) {
  constexpr int half_block = 8;
  constexpr int most_pairs = 512;
  const auto scaling = scaling_of<float>(distribution);
  alignas(64) std::uint32_t inputs[2][most_pairs];
  alignas(64) float outputs[2][most_pairs];
  for (std::int64_t done = 0; done < count; done += 2 * most_pairs) {
    const std::int64_t pairs = std::min<std::int64_t>((count - done) / 2, most_pairs);
    for (std::int64_t p = 0; p < pairs; p += half_block) {
      std::memcpy(inputs[0] + p, words + done + 2 * p, 4 * half_block);
      std::memcpy(inputs[1] + p, words + done + 2 * p + half_block, 4 * half_block);
    }
    for (std::int64_t p = 0; p < pairs; p += lanes_in<F32>) {
      const F32 u = exactly(U32(0x1000000) - (load(inputs[0] + p) & 0xffffff)) * 0x1p-24F;
      F32 point[2];
      normal_pair(minus_two_log(u), load(inputs[1] + p), scaling, point);
      store(outputs[0] + p, point[0]);
      store(outputs[1] + p, point[1]);
    }
    for (std::int64_t p = 0; p < pairs; p += half_block) {
      std::memcpy(out + done + 2 * p, outputs[0] + p, 4 * half_block);
      std::memcpy(out + done + 2 * p + half_block, outputs[1] + p, 4 * half_block);
    }
  }
}

void mt_normal_pairs(const Distribution& distribution, const std::uint64_t* radii,
                     const std::uint64_t* angles, std::int64_t count, double* cosines,
                     double* sines) {
  const auto scaling = scaling_of<double>(distribution);
  for (std::int64_t i = 0; i < count; i += lanes_in<F64>) {
    F64 point[2];
    normal_pair(minus_two_log(F64(1.0) - unit_from_zero(load(radii + i) << 11)), load(angles + i),
                scaling, point);
    store(cosines + i, point[0]);
    store(sines + i, point[1]);
  }
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(mt_extend);
HWY_EXPORT(mt_combine);
HWY_EXPORT(mt_temper);
HWY_EXPORT(mt_uniforms);
HWY_EXPORT(mt_normal_blocks);
HWY_EXPORT(mt_normal_pairs);

void mt_extend(std::uint32_t* next, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(mt_extend)(next, count);
}

void mt_combine(const std::uint32_t* sequence, std::span<const std::uint16_t> exponents,
                std::uint32_t* sum) {
  HWY_DYNAMIC_DISPATCH(mt_combine)(sequence, exponents, sum);
}

void mt_temper(const std::uint32_t* raw, std::int64_t count, std::uint32_t* words) {
  HWY_DYNAMIC_DISPATCH(mt_temper)(raw, count, words);
}

void mt_uniforms(const Distribution& distribution, const std::uint32_t* words, std::int64_t count,
                 float* out) {
  HWY_DYNAMIC_DISPATCH(mt_uniforms)(distribution, words, count, out);
}

void mt_normal_blocks(const Distribution& distribution, const std::uint32_t* words,
                      std::int64_t count, float* out) {
  HWY_DYNAMIC_DISPATCH(mt_normal_blocks)(distribution, words, count, out);
}

void mt_normal_pairs(const Distribution& distribution, const std::uint64_t* radii,
                     const std::uint64_t* angles, std::int64_t count, double* cosines,
                     double* sines) {
  HWY_DYNAMIC_DISPATCH(mt_normal_pairs)(distribution, radii, angles, count, cosines, sines);
}

}  // namespace kindling::detail
#endif

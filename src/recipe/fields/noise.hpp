// The white noise on a part's lattice, which is the same whatever the field's size and dtype.

#pragma once

#include <kindling/random/detail/element.hpp>

namespace kindling::detail {

/// Word m of this key gives the float32 normals at places 2m and 2m + 1 of a row of the lattice.
KINDLING_HOST_DEVICE inline Key key_of_row(Key field, std::size_t part, std::int64_t plane,
                                           std::int64_t row) {
  const Key of_part = scalar::key_of_id(field, part);
  return scalar::key_of_id(of_part, scalar::lane_state(of_part, plane) + row);
}

/// Places wrap at 2^64, so the pairs before place 0 are the last of 2^63.
KINDLING_HOST_DEVICE inline std::uint64_t pair_of(std::int64_t place) {
  return static_cast<std::uint64_t>(place) / 2;
}

/// The pairs that draw_noise makes at a time. Its arrays must have room for a multiple of it.
inline constexpr int noise_batch = 32;

/// In noise.cpp: two normals for each word, which is state(key, m) given as m + key.first in
/// `words` and key.second in `seconds`. It overwrites `words`.
void draw_noise(std::uint64_t* words, const std::uint64_t* seconds, std::int64_t count, float* out);

}  // namespace kindling::detail

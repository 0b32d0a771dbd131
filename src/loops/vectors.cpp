// Highway loops that copy, transpose and search host memory.

#include "loops/vectors.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

#include "backend/simd.hpp"
#include "core/dtype.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "loops/vectors.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After foreach_target.h, as every Highway header must be.
#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// `from` moves on by `step` bytes for each line.
void write_lines(std::byte* to, const std::byte* from, std::int64_t step, std::int64_t lines,
                 Stores stores) {
  const hn::ScalableTag<std::uint64_t> tag;
  for (; lines > 0; --lines, to += 64, from += step) {
    for (std::size_t i = 0; i < 8; i += hn::Lanes(tag)) {
      const auto words = hn::LoadU(tag, reinterpret_cast<const std::uint64_t*>(from) + i);
      if (stores == Stores::streamed) {
        hn::Stream(words, tag, reinterpret_cast<std::uint64_t*>(to) + i);
      } else {
        hn::Store(words, tag, reinterpret_cast<std::uint64_t*>(to) + i);
      }
    }
  }
}

/// A bit for each of 64 values.
template <class Real>
HWY_INLINE std::uint64_t bits_outside(const Real* values, Real lowest, Real highest) {
  const hn::ScalableTag<Real> tag;
  constexpr int lanes = hn::MaxLanes(tag);
  std::uint64_t inside = 0;
#pragma GCC unroll 16
  for (int i = 0; i < 64; i += lanes) {
    const auto x = hn::LoadU(tag, values + i);
    std::uint64_t bits = 0;
    hn::StoreMaskBits(tag,
                      hn::And(hn::Ge(x, hn::Set(tag, lowest)), hn::Le(x, hn::Set(tag, highest))),
                      reinterpret_cast<std::uint8_t*>(&bits));
    inside |= bits << i;
  }
  return ~inside;
}

template <class Real>
int outside(const Real* values, int count, Real lowest, Real highest, std::int32_t* places) {
  // Without this bit, the compiler would branch on whether any bit is left.
  constexpr std::uint64_t last_bit = std::uint64_t{1} << 63;
  int found = 0;
  int i = 0;
  for (; i + 64 <= count; i += 64) {
    std::uint64_t bits = bits_outside(values + i, lowest, highest);
    std::int32_t* next = places + found;
    found += std::popcount(bits);
    // It writes several places at a time, wanted or not, so that this loop seldom repeats.
    do {
#pragma GCC unroll 8
      for (int k = 0; k < spare_places; ++k, bits &= bits - 1)
        *next++ = i + std::countr_zero(bits | last_bit);
    } while (bits != 0);
  }
  for (; i < count; ++i) {
    places[found] = i;
    found += values[i] >= lowest && values[i] <= highest ? 0 : 1;
  }
  return found;
}

int singles_outside(const float* values, int count, float lowest, float highest,
                    std::int32_t* places) {
  return outside(values, count, lowest, highest, places);
}

int doubles_outside(const double* values, int count, double lowest, double highest,
                    std::int32_t* places) {
  return outside(values, count, lowest, highest, places);
}

template <class T>
void scatter_elements(const Scatter scatter, std::int64_t first_row, std::int64_t first_column) {
  const auto* from = static_cast<const T*>(scatter.from);
  auto* to = static_cast<T*>(scatter.to);
  // It takes few columns at a time, so that the lines being written stay in cache from row to row.
  constexpr std::int64_t band = 64;
  for (std::int64_t start = first_column; start < scatter.columns; start += band) {
    const std::int64_t end = std::min(start + band, scatter.columns);
    for (std::int64_t row = first_row; row < scatter.rows; ++row) {
      for (std::int64_t column = start; column < end; ++column) {
        to[row * scatter.row_stride + column * scatter.column_stride] =
            from[row * scatter.pitch + column];
      }
    }
  }
}

#if HWY_NATIVE_FMA

/// A vector whose 128-bit blocks lie `step` elements apart.
template <class Tag, class T>
HWY_INLINE hn::Vec<Tag> load_blocks(Tag tag, const T* from, std::int64_t step) {
  constexpr std::int64_t blocks = hn::MaxLanes(Tag()) * sizeof(T) / 16;
  if constexpr (blocks == 1) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_blocks(half, from + blocks / 2 * step, step),
                       load_blocks(half, from, step));
  }
}

/// Transposes a vector's worth of rows by a block's worth of columns. Interleaving works within
/// 128-bit blocks, so each block is loaded from the rows that will end up in it.
template <class Tag, class T>
HWY_INLINE void load_transposed(Tag tag, const T* from, std::int64_t pitch, hn::Vec<Tag>* lines) {
  constexpr int side = 16 / sizeof(T);
#pragma GCC unroll 16
  for (int i = 0; i < side; ++i) lines[i] = load_blocks(tag, from + i * pitch, side * pitch);
#pragma GCC unroll 4
  for (int done = 1; done < side; done *= 2) {
    hn::Vec<Tag> shuffled[side];
#pragma GCC unroll 8
    for (int i = 0; i < side / 2; ++i) {
      shuffled[2 * i] = hn::InterleaveLower(tag, lines[i], lines[i + side / 2]);
      shuffled[2 * i + 1] = hn::InterleaveUpper(tag, lines[i], lines[i + side / 2]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < side; ++i) lines[i] = shuffled[i];
  }
}

/// Transposes rows that are neighbours in the destination. The remainder goes to narrower vectors.
template <class T, class Tag>
void transpose(Tag tag, const Scatter scatter, std::int64_t first_row) {
  constexpr std::int64_t side = 16 / sizeof(T);
  constexpr std::int64_t height = hn::MaxLanes(Tag());
  const std::int64_t end_row = scatter.rows - (scatter.rows - first_row) % height;
  const std::int64_t end_column = scatter.columns - scatter.columns % side;

  for (std::int64_t column = 0; end_row > first_row && column < end_column; column += side) {
    for (std::int64_t row = first_row; row < end_row; row += height) {
      hn::Vec<Tag> lines[side];
      load_transposed(tag, static_cast<const T*>(scatter.from) + row * scatter.pitch + column,
                      scatter.pitch, lines);
      T* to = static_cast<T*>(scatter.to) + row + column * scatter.column_stride;
#pragma GCC unroll 16
      for (int i = 0; i < side; ++i) hn::StoreU(lines[i], tag, to + i * scatter.column_stride);
    }
  }
  Scatter upper = scatter;
  upper.rows = end_row;
  scatter_elements<T>(upper, first_row, end_column);
  if constexpr (height > side) {
    transpose<T>(hn::Half<Tag>(), scatter, end_row);
  } else {
    scatter_elements<T>(scatter, end_row, 0);
  }
}

/// Transposes columns that are whole cache lines. Scattered lines are not prefetched, so they are
/// streamed. They pass through L1 first, which makes the streaming three times as fast.
template <class T>
void transpose_past_cache(const Scatter scatter) {
  constexpr std::int64_t height = 512 / sizeof(T);
  constexpr std::int64_t width = 64 / sizeof(T);
  const hn::ScalableTag<T> tag;
  alignas(64) T staged[width * height];
  for (std::int64_t column = 0; column < scatter.columns; column += width) {
    for (std::int64_t row = 0; row < scatter.rows; row += height) {
      const Scatter piece{static_cast<const T*>(scatter.from) + row * scatter.pitch + column,
                          scatter.pitch,
                          staged,
                          1,
                          height,
                          std::min(height, scatter.rows - row),
                          std::min(width, scatter.columns - column),
                          false};
      transpose<T>(tag, piece, 0);
      for (std::int64_t c = 0; c < piece.columns; ++c) {
        T* to = static_cast<T*>(scatter.to) + row + (column + c) * scatter.column_stride;
        for (std::int64_t r = 0; r < piece.rows; r += hn::Lanes(tag)) {
          hn::Stream(hn::Load(tag, staged + c * height + r), tag, to + r);
        }
      }
    }
  }
  hwy::FlushStream();
}

/// Transposes two or three rows or columns, as of a View<float*[3]> or a colour image. With their
/// number known, the compiler shuffles vectors.
template <int Few, class T>
bool transposes_few(const Scatter scatter) {
  const T* HWY_RESTRICT from = static_cast<const T*>(scatter.from);
  T* HWY_RESTRICT to = static_cast<T*>(scatter.to);
  if (scatter.columns == Few && scatter.pitch == Few) {
    KINDLING_INDEPENDENT_ITERATIONS
    for (std::int64_t row = 0; row < scatter.rows; ++row) {
      for (int c = 0; c < Few; ++c) to[row + c * scatter.column_stride] = from[row * Few + c];
    }
    return true;
  }
  if (scatter.rows != Few || scatter.column_stride != Few) return false;
  KINDLING_INDEPENDENT_ITERATIONS
  for (std::int64_t column = 0; column < scatter.columns; ++column) {
    for (int r = 0; r < Few; ++r) to[column * Few + r] = from[r * scatter.pitch + column];
  }
  return true;
}

#endif

template <class T>
void scatter_typed(const Scatter& scatter) {
#if HWY_NATIVE_FMA
  if constexpr (std::is_integral_v<T>) {
    if (scatter.row_stride == 1) {
      if (transposes_few<2, T>(scatter) || transposes_few<3, T>(scatter)) return;
      const auto line_offsets = reinterpret_cast<std::uintptr_t>(scatter.to) |
                                scatter.column_stride * sizeof(T) | scatter.rows * sizeof(T);
      if (scatter.bypass_cache && line_offsets % 64 == 0) return transpose_past_cache<T>(scatter);
      return transpose<T>(hn::ScalableTag<T>(), scatter, 0);
    }
  }
#endif
  scatter_elements<T>(scatter, 0, 0);
}

void scatter_buffer(const Scatter& scatter, std::int64_t element_bytes) {
  visit_width(element_bytes, [&](auto bits) { scatter_typed<decltype(bits)>(scatter); });
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {
namespace {

HWY_EXPORT(write_lines);

constexpr std::int64_t line = 64;

std::int64_t bytes_before_line(const void* to, std::int64_t bytes) {
  return std::min<std::int64_t>((0 - reinterpret_cast<std::uintptr_t>(to)) % line, bytes);
}

}  // namespace

void flush_streamed_stores() { hwy::FlushStream(); }

void copy_bytes(void* to, const void* from, std::int64_t bytes, Stores stores) {
  auto* target = static_cast<std::byte*>(to);
  const auto* source = static_cast<const std::byte*>(from);
  std::int64_t done = 0;
  if (stores == Stores::streamed) {
    done = bytes_before_line(to, bytes);
    if (done > 0) std::memcpy(to, from, done);
    HWY_DYNAMIC_DISPATCH(write_lines)(target + done, source + done, line, (bytes - done) / line,
                                      stores);
    done += (bytes - done) / line * line;
  }
  if (done < bytes) std::memcpy(target + done, source + done, bytes - done);
}

void repeat_element(void* to, RawElement value, std::int64_t width, std::int64_t count,
                    Stores stores) {
  auto* target = static_cast<std::byte*>(to);
  const std::int64_t bytes = count * width;
  std::byte pattern[2 * line];
  visit_width(width, [&](auto bits) {
    for (std::size_t at = 0; at < sizeof pattern; at += sizeof bits)
      std::memcpy(pattern + at, &value, sizeof bits);
  });
  const std::int64_t before = bytes_before_line(to, bytes);
  const std::int64_t lines = (bytes - before) / line;
  std::memcpy(to, pattern, before);
  HWY_DYNAMIC_DISPATCH(write_lines)(target + before, pattern + before, 0, lines, stores);
  std::memcpy(target + before + lines * line, pattern + before, (bytes - before) % line);
}

HWY_EXPORT(singles_outside);
HWY_EXPORT(doubles_outside);

int find_outside(const float* values, int count, float lowest, float highest,
                 std::int32_t* places) {
  return HWY_DYNAMIC_DISPATCH(singles_outside)(values, count, lowest, highest, places);
}

int find_outside(const double* values, int count, double lowest, double highest,
                 std::int32_t* places) {
  return HWY_DYNAMIC_DISPATCH(doubles_outside)(values, count, lowest, highest, places);
}

HWY_EXPORT(scatter_buffer);

void scatter_buffer(const Scatter& scatter, std::int64_t element_bytes) {
  HWY_DYNAMIC_DISPATCH(scatter_buffer)(scatter, element_bytes);
}

}  // namespace kindling::detail
#endif

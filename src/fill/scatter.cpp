// Scatters a panel, transposing it with vectors where it can.

#include "fill/scatter.hpp"

#include <algorithm>

#include "backend/simd.hpp"
#include "backend/vectorised.hpp"
#include "tensor/element.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fill/scatter.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>
// After foreach_target.h, as every Highway header must be.
#include <hwy/cache_control.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class T>
void scatter_elements(const Scatter scatter, std::int64_t first_row, std::int64_t first_column) {
  const auto* from = static_cast<const T*>(scatter.from);
  auto* to = static_cast<T*>(scatter.to);
  // Few columns at a time, so that the lines being written stay in cache from row to row.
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

#include "fill/transposed_load.inc"

/// For rows that are neighbours in the destination. What is left goes to narrower vectors.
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

/// For columns of whole cache lines. Scattered lines are not prefetched, so they are streamed
/// rather than read first; and streaming is three times as fast from L1 as amid the transposition's
/// loads.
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

/// For a few consecutive rows or columns, as of a View<float*[3]> or a colour image. With their
/// number known, the compiler shuffles vectors.
template <int Few, class T>
bool transposes_few(const Scatter scatter) {
  const T* HWY_RESTRICT from = static_cast<const T*>(scatter.from);
  T* HWY_RESTRICT to = static_cast<T*>(scatter.to);
  if (scatter.columns == Few && scatter.pitch == Few) {
    KINDLING_INDEPENDENT_TURNS
    for (std::int64_t row = 0; row < scatter.rows; ++row) {
      for (int c = 0; c < Few; ++c) to[row + c * scatter.column_stride] = from[row * Few + c];
    }
    return true;
  }
  if (scatter.rows != Few || scatter.column_stride != Few) return false;
  KINDLING_INDEPENDENT_TURNS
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

void scatter_panel(const Scatter& scatter, std::int64_t element_bytes) {
  visit_width(element_bytes, [&](auto bits) { scatter_typed<decltype(bits)>(scatter); });
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(scatter_panel);

void scatter_panel(const Scatter& scatter, std::int64_t element_bytes) {
  HWY_DYNAMIC_DISPATCH(scatter_panel)(scatter, element_bytes);
}

}  // namespace kindling::detail
#endif

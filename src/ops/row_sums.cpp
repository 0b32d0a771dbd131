// Transposes in registers, so that each lane of a vector has one row's terms.

#include "ops/row_sums.hpp"

#include <type_traits>

#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/row_sums.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_NATIVE_FMA
#include "fill/transposed_load.inc"

/// Returns how many columns it has added.
template <class Real>
std::int64_t add_whole_strips(const RowSums sums) {
  const hn::ScalableTag<double> wide;
  const hn::ScalableTag<Real> tag;
  constexpr int side = 16 / sizeof(Real);
  constexpr int lanes = hn::MaxLanes(wide);
  hn::Vec<decltype(wide)> totals[rows_summed / lanes];
  for (int v = 0; v < rows_summed / lanes; ++v)
    totals[v] = hn::LoadU(wide, sums.totals + v * lanes);
  std::int64_t column = 0;
  for (; column + side <= sums.columns; column += side) {
    for (int line = 0; line < rows_summed * 16; line += 64)
      __builtin_prefetch(sums.upcoming + column * rows_summed * sizeof(Real) + line, 0, 2);
#pragma GCC unroll 8
    for (int v = 0; v < rows_summed / lanes; v += side / 2) {
      hn::Vec<decltype(tag)> terms[side];
      load_transposed(tag, static_cast<const Real*>(sums.terms) + v * lanes * sums.pitch + column,
                      sums.pitch, terms);
#pragma GCC unroll 4
      for (int i = 0; i < side; ++i) {
        if constexpr (std::is_same_v<Real, double>) {
          totals[v] = hn::Add(totals[v], terms[i]);
        } else {
          const hn::Half<decltype(tag)> half;
          totals[v] = hn::Add(totals[v], hn::PromoteTo(wide, hn::LowerHalf(half, terms[i])));
          totals[v + 1] =
              hn::Add(totals[v + 1], hn::PromoteTo(wide, hn::UpperHalf(half, terms[i])));
        }
      }
    }
  }
  for (int v = 0; v < rows_summed / lanes; ++v)
    hn::StoreU(totals[v], wide, sums.totals + v * lanes);
  return column;
}
#endif

template <class Real>
void add_columns(const RowSums sums) {
  std::int64_t column = 0;
#if HWY_NATIVE_FMA
  column = add_whole_strips<Real>(sums);
#endif
  for (; column < sums.columns; ++column) {
    for (int row = 0; row < rows_summed; ++row)
      sums.totals[row] += static_cast<const Real*>(sums.terms)[row * sums.pitch + column];
  }
}

void add_up_rows(const RowSums& sums) {
  return sums.are_doubles ? add_columns<double>(sums) : add_columns<float>(sums);
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {

HWY_EXPORT(add_up_rows);

void add_up_rows(const RowSums& sums) { HWY_DYNAMIC_DISPATCH(add_up_rows)(sums); }

}  // namespace kindling::detail
#endif

// Adds blocks side by side: those of one result, or the same block of neighbouring results.

#include <algorithm>

#include "backend/vectorised.hpp"
#include "fill/panel.hpp"
#include "ops/block_sums.hpp"
#include "ops/promotion.hpp"
#include "ops/row_sums.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t few_lanes = rows_summed;
/// For blocks whose terms are neighbours in memory, and need no transposing.
constexpr std::int64_t many_lanes = 2048;

template <class Term>
using Wide = std::conditional_t<std::is_integral_v<Term>, std::uint64_t, double>;

/// Several rows at a time, so that memory is read in several streams.
template <class Term>
void add_rows(Wide<Term>* totals, const Term* terms, std::int64_t pitch, std::int64_t rows,
              std::int64_t lanes) {
  constexpr int together = 4;
  vectorised([=] {
    std::int64_t row = 0;
    for (; row + together <= rows; row += together) {
      KINDLING_INDEPENDENT_TURNS
      for (std::int64_t lane = 0; lane < lanes; ++lane) {
        Wide<Term> total = totals[lane];
        for (int r = 0; r < together; ++r) total += terms[(row + r) * pitch + lane];
        totals[lane] = total;
      }
    }
    for (; row < rows; ++row) {
      for (std::int64_t lane = 0; lane < lanes; ++lane) totals[lane] += terms[row * pitch + lane];
    }
  });
}

/// The blocks that are added side by side, along one axis.
struct Lanes {
  std::int64_t count;
  std::int64_t term_stride;
  std::int64_t sum_stride;
};

template <class Term>
class Adder {
 public:
  Adder(const Tensor& sums, const Tensor& x, const BlockSums& loops)
      : sums_(static_cast<Wide<Term>*>(sums.data_ptr())),
        terms_(static_cast<std::byte*>(x.data_ptr())),
        dtype_(x.dtype()),
        width_(x.element_size()),
        loops_(loops) {}

  /// `result` is the offsets of the first lane's result, and `block` its block.
  void add(Walk<2>::Offsets result, std::int64_t block, const Lanes& lanes) {
    const auto inner = loops_.summed_inner;
    const std::int64_t end = std::min((block + 1) * block_terms, loops_.count);
    std::fill_n(totals_, lanes.count, 0);
    for (std::int64_t term = block * block_terms, count = 0; term < end; term += count) {
      const std::int64_t column = term % inner.size;
      const std::int64_t first = result.of[1] + column * inner.stride[0] +
                                 loops_.summed_outer.offsets(term / inner.size).of[0];
      count = std::min(end - term, inner.size - column);
      // The lanes that follow these are read in proportion, so that memory is fetched in order.
      const std::int64_t along = column % std::max<std::int64_t>(lanes.term_stride, 1);
      add_terms(
          {terms_ + first * width_, dtype_, count, lanes.count, inner.stride[0], lanes.term_stride},
          lanes.count * (lanes.term_stride + along) - along);
    }
    for (std::int64_t lane = 0; lane < lanes.count; ++lane)
      sums_[result.of[0] * loops_.blocks + block + lane * lanes.sum_stride] = totals_[lane];
  }

 private:
  /// Each column is a lane. The next call will begin `ahead` elements on.
  void add_terms(Matrix terms, std::int64_t ahead) {
    if constexpr (std::is_floating_point_v<Term>) {
      if (terms.dtype == dtype_of<Term> && terms.row_stride == 1 && terms.columns == rows_summed) {
        return add_up_rows({totals_, terms.data, terms.dtype == float64, terms.column_stride,
                            terms.rows,
                            reinterpret_cast<const char*>(terms.data) + ahead * width_});
      }
    }
    if (terms.dtype == dtype_of<Term> && (terms.column_stride == 1 || terms.columns == 1))
      return add_rows(totals_, reinterpret_cast<const Term*>(terms.data), terms.row_stride,
                      terms.rows, terms.columns);
    const std::int64_t most = Panel::bytes / 8 / terms.columns;
    for (std::int64_t left = terms.rows; left > 0; left -= most) {
      terms.rows = std::min(most, left);
      add_rows(totals_, static_cast<const Term*>(panel_.read(terms, dtype_of<Term>)), terms.columns,
               terms.rows, terms.columns);
      terms.data += terms.rows * terms.row_stride * width_;
    }
  }

  Panel panel_;
  alignas(64) Wide<Term> totals_[many_lanes];
  Wide<Term>* sums_;
  std::byte* terms_;
  DType dtype_;
  std::int64_t width_;
  const BlockSums& loops_;
};

template <class Term>
void add_blocks_of_each_result(const std::string& label, const Tensor& sums, const Tensor& x,
                               const BlockSums& loops) {
  const std::int64_t whole = loops.count / block_terms;
  const std::int64_t groups = ceil_div(whole, few_lanes);
  const std::int64_t stride = block_terms * loops.summed_inner.stride[0];
  const auto part = [&](std::int64_t begin, std::int64_t end) {
    Adder<Term> adder(sums, x, loops);
    for (std::int64_t item = begin; item < end; ++item) {
      const auto result = loops.kept.offsets(item / groups);
      const std::int64_t block = item % groups * few_lanes;
      adder.add(result, block, {std::min(few_lanes, whole - block), stride, 1});
      if (block == 0 && whole < loops.blocks) adder.add(result, whole, {1, stride, 1});
    }
  };
  split_among_threads({}, label, loops.kept.count() * groups, x.nbytes(), part);
}

template <class Term>
void add_across_results(const std::string& label, const Tensor& sums, const Tensor& x,
                        const BlockSums& loops) {
  Walk<2> outer = loops.kept;
  const auto across = outer.take(outer.fastest_axis(1));
  const bool are_neighbours = across.stride[1] == 1;
  const std::int64_t most = are_neighbours ? many_lanes : few_lanes;
  const std::int64_t groups = ceil_div(across.size, most);
  const auto part = [&](std::int64_t begin, std::int64_t end) {
    Adder<Term> adder(sums, x, loops);
    for (std::int64_t item = begin; item < end; ++item) {
      const std::int64_t turn = item % (groups * loops.blocks);
      const std::int64_t first = (are_neighbours ? turn % groups : turn / loops.blocks) * most;
      auto result = outer.offsets(item / groups / loops.blocks);
      for (int a = 0; a < 2; ++a) result.of[a] += first * across.stride[a];
      adder.add(
          result, are_neighbours ? turn / groups : turn % loops.blocks,
          {std::min(most, across.size - first), across.stride[1], across.stride[0] * loops.blocks});
    }
  };
  split_among_threads({}, label, outer.count() * loops.blocks * groups, x.nbytes(), part);
}

template <class Term>
void add_blocks(const std::string& label, const Tensor& sums, const Tensor& x,
                const BlockSums& loops) {
  const auto across = loops.kept.axes[loops.kept.fastest_axis(1).value_or(0)];
  const bool has_long_rows = loops.summed_inner.size == loops.count &&
                             loops.count >= std::min(across.size + 1, few_lanes) * block_terms;
  if (has_long_rows && (across.size < 8 || loops.summed_inner.stride[0] < across.stride[1]))
    return add_blocks_of_each_result<Term>(label, sums, x, loops);
  add_across_results<Term>(label, sums, x, loops);
}

}  // namespace

void sum_blocks_on_host(const std::string& label, const Tensor& sums, const Tensor& x,
                        const BlockSums& loops) {
  const DType working = working_dtype_of(x.dtype());
  if (working == float32) return add_blocks<float>(label, sums, x, loops);
  if (working == float64) return add_blocks<double>(label, sums, x, loops);
  add_blocks<std::int64_t>(label, sums, x, loops);
}

}  // namespace kindling::detail

// sum, mean, var and std.

#include <kindling/factories/factories.hpp>
#include <kindling/ops/ops.hpp>

#include "backend/launch.hpp"
#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "loops/copy.hpp"
#include "loops/loop_nest.hpp"
#include "ops/graph.hpp"
#include "ops/operands.hpp"

namespace kindling {
namespace detail {
namespace {

template <class T>
using Total = std::conditional_t<has_parts<T>, ComplexParts<double>,
                                 std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>>;

/// Terms are added in blocks of this many, then the blocks' sums are, and so on. The order depends
/// on the tensor alone, and the rounding error grows with the logarithm of its size.
constexpr std::int64_t block_terms = 256;
/// On the host an item adds several blocks side by side, since each is one long chain of additions.
constexpr int blocks_per_host_item = 8;

template <class T>
struct SumBlocks {
  StorageView<const T> terms;
  StorageView<Total<T>> sums;
  /// From a block to its sum, the first term of its result, and its own first term among those.
  Indexer<3, max_rank + 1> blocks;
  std::int64_t block_count;
  /// From the number of a result's term to its offset from the first.
  Indexer<1> summed;
  std::int64_t term_count;
  /// Between a result's terms, or -1 if they are not evenly spaced.
  std::int64_t stride;

  static constexpr int items_per_thread = 1;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    KOKKOS_IF_ON_HOST((add_blocks<blocks_per_host_item>(item);))
    KOKKOS_IF_ON_DEVICE((add_blocks<1>(item);))
  }

  template <int Count>
  KOKKOS_FUNCTION void add_blocks(std::int64_t item) const {
    typename decltype(blocks)::Offsets at[Count];
    for (int b = 0; b < Count; ++b)
      at[b] = blocks.offsets(Kokkos::min(item * Count + b, block_count - 1));
    Total<T> totals[Count] = {};
    // Blocks come in the order of their first terms, so the last one is the shortest.
    const std::int64_t even =
        stride < 0 ? 0 : Kokkos::min(+block_terms, term_count - at[Count - 1].of[2]);
    for (std::int64_t i = 0; i < even; ++i) {
      for (int b = 0; b < Count; ++b)
        add(totals[b], terms(at[b].of[1] + (at[b].of[2] + i) * stride));
    }
    for (std::int64_t i = even; i < block_terms && i < term_count; ++i) {
      for (int b = 0; b < Count; ++b) {
        const std::int64_t number = at[b].of[2] + i;
        if (number < term_count) add(totals[b], terms(at[b].of[1] + summed.offsets(number).of[0]));
      }
    }
    for (int b = 0; b < Count; ++b) sums(at[b].of[0]) = totals[b];
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add(Total<T>& total, T value) {
    const auto term = convert<Total<T>>(value);
    if constexpr (has_parts<T>) {
      total = {total.re + term.re, total.im + term.im};
    } else {
      total += term;
    }
  }
};

#ifdef KINDLING_HAS_GPU
/// The same sums where a block's terms are neighbours. A thread still adds one block in order, but
/// the team loads each stretch of terms into scratch memory together, so that the loads coalesce.
template <class T>
struct SumBlocksInTeams {
  using Teams = Kokkos::TeamPolicy<GpuExec>;
  static constexpr int team_size = 64;
  static constexpr int stretch = 32;

  struct Shared {
    /// The extra column keeps the threads in different banks.
    T terms[team_size][stretch + 1];
    std::int64_t first[team_size];
    int count[team_size];
  };

  SumBlocks<T> of;

  void launch() const {
    const Teams teams(static_cast<int>(ceil_div(of.block_count, team_size)), team_size);
    Kokkos::parallel_for(
        Label{"sum", "teams"}.text_for_tools(),
        Kokkos::Experimental::require(
            Teams(teams).set_scratch_size(0, Kokkos::PerTeam(sizeof(Shared) + alignof(Shared))),
            Kokkos::Experimental::WorkItemProperty::HintLightWeight),
        *this);
  }

  KOKKOS_FUNCTION void operator()(const Teams::member_type& team) const {
    auto& shared =
        *static_cast<Shared*>(team.team_shmem().get_shmem_aligned(sizeof(Shared), alignof(Shared)));
    const int own = team.team_rank();
    const std::int64_t block = std::int64_t{team.league_rank()} * team_size + own;
    const auto at = of.blocks.offsets(Kokkos::min(block, of.block_count - 1));
    const int count = block < of.block_count
                          ? static_cast<int>(Kokkos::min(+block_terms, of.term_count - at.of[2]))
                          : 0;
    shared.first[own] = at.of[1] + at.of[2];
    shared.count[own] = count;
    Total<T> total{};
    for (int done = 0; done < block_terms && done < of.term_count; done += stretch) {
      team.team_barrier();
      for (int row = own / stretch, column = own % stretch; row < team_size;
           row += team_size / stretch) {
        if (done + column < shared.count[row])
          shared.terms[row][column] = of.terms(shared.first[row] + done + column);
      }
      team.team_barrier();
      for (int i = 0; i < stretch && done + i < count; ++i) of.add(total, shared.terms[own][i]);
    }
    if (count > 0) of.sums(at.of[0]) = total;
  }
};
#endif

/// The sums over the dimensions whose bits are set, flat, in 64-bit precision.
Tensor wide_sums(const Tensor& x, std::uint64_t dims) {
  Shape sizes[2];
  Shape strides[2];
  for (std::int64_t d = 0; d < x.dim(); ++d) {
    sizes[dims >> d & 1].push_back(x.sizes()[d]);
    strides[dims >> d & 1].push_back(x.strides()[d]);
  }
  const DType wide = is_floating_point(x.dtype()) ? float64 : working_dtype_of(x.dtype());
  const std::int64_t outputs = product(sizes[0]);
  if (x.numel() == 0 || x.device().is_meta())
    return zeros(outputs, {.dtype = wide, .device = x.device()});

  const std::int64_t count = product(sizes[1]);
  const std::int64_t blocks = ceil_div(count, block_terms);
  const Tensor sums =
      new_contiguous("sum", {outputs, blocks}, wide, {.device = x.device(), .reuses_pages = true});
  Shape sum_strides = row_major_strides(sizes[0]);
  for (std::int64_t& stride : sum_strides) stride *= blocks;
  const LoopNest<1> summed(sizes[1], {&strides[1]});
  Indexer<3, max_rank + 1> all_blocks;
  all_blocks.add_axes(LoopNest<2>(sizes[0], {&sum_strides, &strides[0]}));
  all_blocks.add_axis(blocks, {1, 0, block_terms});
  visit_dtype(x.dtype(), [&](auto element) {
    using T = decltype(element);
    const SumBlocks<T> kernel{view_of<const T>(x),
                              view_of<Total<T>>(sums),
                              all_blocks,
                              outputs * blocks,
                              Indexer<1>(summed),
                              count,
                              summed.rank == 1 ? summed.axes[0].stride[0] : -1};
    const bool on_gpu = x.device().is_gpu();
#ifdef KINDLING_HAS_GPU
    if (on_gpu && kernel.stride == 1 && count >= SumBlocksInTeams<T>::stretch)
      return SumBlocksInTeams<T>{kernel}.launch();
#endif
    parallel_for({"sum"},
                 {exec_space_for(x.device()),
                  ceil_div(outputs * blocks, on_gpu ? 1 : blocks_per_host_item), x.nbytes()},
                 kernel);
  });
  return blocks == 1 ? alias(sums, {outputs}, {1}, 0) : wide_sums(sums, 0b10);
}

}  // namespace

Reduction reduction_of(std::string_view function, const Tensor& x, const ReduceOptions& options) {
  require_strided(function, x);
  Reduction reduction{options.dim.empty() ? ~std::uint64_t{0} : 0, {}, {}};
  for (const std::int64_t dim : options.dim) {
    const std::uint64_t bit = std::uint64_t{1} << wrap_dim(function, dim, x.dim());
    if ((reduction.dims & bit) != 0)
      fail(function, "expected each dimension once, got ", options.dim);
    reduction.dims |= bit;
  }
  for (std::int64_t d = 0; d < x.dim(); ++d) {
    const bool summed = (reduction.dims >> d & 1) != 0;
    reduction.with_ones.push_back(summed ? 1 : x.sizes()[d]);
    if (summed) reduction.count *= x.sizes()[d];
    if (!summed || options.keepdim) reduction.result_sizes.push_back(reduction.with_ones.back());
  }
  return reduction;
}

}  // namespace detail

Tensor Tensor::sum(const ReduceOptions& options) const {
  const detail::Region region("sum");
  const auto reduction = detail::reduction_of("sum", *this, options);
  const Tensor total =
      detail::wide_sums(*this, reduction.dims)
          .to(detail::category(dtype()) < detail::Category::real ? int64 : dtype());
  const auto rule = [reduction, all = sizes()](const Tensor& g) {
    return g.reshape(reduction.with_ones).expand(all);
  };
  return detail::record(total.reshape(reduction.result_sizes).detach(),
                        options.dim.empty() ? "SumBackward0" : "SumBackward1", {{*this, rule}});
}

Tensor Tensor::mean(const ReduceOptions& options) const {
  const detail::Region region("mean");
  const auto reduction = detail::reduction_of("mean", *this, options);
  if (detail::category(dtype()) < detail::Category::real) {
    detail::fail("mean", "expected a floating-point or complex dtype, got ", dtype());
  }
  const Tensor average = (detail::wide_sums(*this, reduction.dims) / reduction.count).to(dtype());
  const auto rule = [reduction, all = sizes()](const Tensor& g) {
    return (g / reduction.count).reshape(reduction.with_ones).expand(all);
  };
  return detail::record(average.reshape(reduction.result_sizes).detach(),
                        options.dim.empty() ? "MeanBackward0" : "MeanBackward1", {{*this, rule}});
}

namespace {

/// Gives the deviations from the mean, in a new tensor of doubles.
Tensor deviations(const Tensor& x, const Shape& dim) {
  Tensor wide = detail::copy_as(x, detail::preserved_strides(x.sizes(), x.strides()),
                                is_complex(x.dtype()) ? complex128 : float64, {x.device()});
  wide -= wide.mean({.dim = dim, .keepdim = true});
  return wide;
}

Tensor spread_of(std::string_view function, bool root, const Tensor& x,
                 const VarianceOptions& options) {
  const auto reduction = detail::reduction_of(function, x, {options.dim, options.keepdim});
  if (detail::category(x.dtype()) < detail::Category::real)
    detail::fail(function, "expected a floating-point or complex dtype, got ", x.dtype());
  const double freedom = std::max(0.0, static_cast<double>(reduction.count) - options.correction);
  Tensor squares = deviations(x, options.dim);
  if (is_complex(x.dtype())) squares = squares.abs();
  squares *= squares;
  const Tensor variance = squares.sum({.dim = options.dim, .keepdim = true}) / freedom;
  const Tensor wide = root ? variance.sqrt() : variance;
  const auto rule = [=, all = x.detach(), dim = options.dim](const Tensor& g) {
    const Tensor outer = g.reshape(wide.sizes());
    return deviations(all, dim) * (root ? where(eq(wide, 0), 0, outer / wide) : 2 * outer) /
           freedom;
  };
  return detail::record(wide.to(real_dtype(x.dtype())).reshape(reduction.result_sizes).detach(),
                        root ? "StdBackward0" : "VarBackward0", {{x, rule, {x, wide}}});
}

}  // namespace

Tensor Tensor::var(const VarianceOptions& options) const {
  return spread_of("var", false, *this, options);
}

Tensor Tensor::std(const VarianceOptions& options) const {
  return spread_of("std", true, *this, options);
}

}  // namespace kindling

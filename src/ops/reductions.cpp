// sum and mean.

#include <kindling/factories/factories.hpp>
#include <kindling/ops/ops.hpp>

#include "backend/profiling.hpp"
#include "backend/simd.hpp"
#include "backend/spaces.hpp"
#include "base/fail.hpp"
#include "ops/block_sums.hpp"
#include "ops/promotion.hpp"
#include "ops/recording.hpp"
#include "ops/reduction.hpp"
#include "tensor/element.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {
namespace detail {
namespace {

template <class T>
using Total = std::conditional_t<has_parts<T>, ComplexParts<double>,
                                 std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>>;

template <class T>
struct SumBlocks {
  const T* terms;
  Total<T>* sums;
  BlockSums loops;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const auto& [kept, summed_outer, summed_inner, count, blocks] = loops;
    const auto at = kept.offsets(item / blocks);
    const std::int64_t first = item % blocks * block_terms;
    const std::int64_t end = Kokkos::min(first + block_terms, count);
    Total<T> total{};
    for (std::int64_t i = first; i < end;) {
      const T* row = terms + at.of[1] + summed_outer.offsets(i / summed_inner.size).of[0];
      for (std::int64_t j = i % summed_inner.size; j < summed_inner.size && i < end; ++j, ++i) {
        const auto term = convert<Total<T>>(row[j * summed_inner.stride[0]]);
        if constexpr (has_parts<T>) {
          total = {total.re + term.re, total.im + term.im};
        } else {
          total += term;
        }
      }
    }
    sums[at.of[0] * blocks + item % blocks] = total;
  }
};

/// The sums over the dimensions whose bits are set, flat, in 64-bit precision.
Tensor wide_sums(const Tensor& x, std::uint64_t dims) {
  static const std::string label = "kindling::sum";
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
  const Shape sum_strides = row_major_strides(sizes[0]);
  Walk<1> summed(sizes[1], {&strides[1]});
  const auto inner = summed.take_last();
  const BlockSums loops{{sizes[0], {&sum_strides, &strides[0]}}, summed, inner, count, blocks};
  if (x.device().is_cpu() && !is_complex(wide) && !portable_kernel_selected()) {
    sum_blocks_on_host(label, sums, x, loops);
  } else {
    visit_dtype(x.dtype(), [&](auto element) {
      using T = decltype(element);
      launch(executor_for(x.device()), label, outputs * blocks, x.nbytes(),
             SumBlocks<T>{static_cast<const T*>(x.data_ptr()),
                          static_cast<Total<T>*>(sums.data_ptr()), loops});
    });
  }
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

}  // namespace kindling

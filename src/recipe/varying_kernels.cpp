// The kernels that check a box of parameters, and make values with them.

#include <atomic>

#include "backend/scratch.hpp"
#include "backend/simd.hpp"
#include "backend/vectorised.hpp"
#include "base/fail.hpp"
#include "fill/constant.hpp"
#include "fill/convert.hpp"
#include "fill/each_element.hpp"
#include "fill/outside.hpp"
#include "random/transforms/poisson.hpp"
#include "recipe/varying.hpp"

namespace kindling::detail {
namespace {

/// Elements of any real dtype, or one number.
struct AnyReals {
  const void* data;
  DType dtype;
  double number = 0;

  KOKKOS_FORCEINLINE_FUNCTION double operator[](std::int64_t index) const {
    if (data == nullptr) return number;
    return visit_dtype(dtype, [elements = data, index](auto element) {
      return convert<double>(static_cast<const decltype(element)*>(elements)[index]);
    });
  }

  /// On the host: `count` of them, `stride` apart.
  void read(std::int64_t first, std::int64_t stride, std::int64_t count, double* to) const {
    if (data == nullptr || stride == 0) {
      std::fill_n(to, count, (*this)[first]);
    } else if (stride == 1) {
      convert_run(float64, to, dtype,
                  static_cast<const std::byte*>(data) + first * element_size(dtype), count);
    } else {
      for (std::int64_t i = 0; i < count; ++i) to[i] = (*this)[first + i * stride];
    }
  }
};

constexpr std::int64_t reals_at_once = 512;

/// Calls body(offsets, steps, count) for runs of a walk, on the host's threads.
template <int N, class Body>
void for_each_run(Executor executor, const std::string& label, Walk<N> outer, const Body& body) {
  const std::int64_t bytes = 16 * outer.count();
  const auto inner = outer.take_last();
  const std::int64_t pieces = ceil_div(inner.size, reals_at_once);
  split_among_threads(executor, label, outer.count() * pieces, bytes,
                      [&](std::int64_t begin, std::int64_t end) {
                        for (std::int64_t item = begin; item < end; ++item) {
                          auto at = outer.offsets(item / pieces);
                          const std::int64_t start = item % pieces * reals_at_once;
                          for (int a = 0; a < N; ++a) at.of[a] += start * inner.stride[a];
                          body(at.of, inner.stride, std::min(reals_at_once, inner.size - start));
                        }
                      });
}

struct KeepOutlier {
  AnyReals values;
  double least;
  double greatest;
  /// One of them, then whether there is one.
  double* found;

  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    const double value = values[at[0]];
    if (value >= least && value <= greatest) return;
    found[0] = value;
    found[1] = 1;
  }
};

std::optional<double> outlier_on_gpu(const Term& term, Executor executor, const Walk<1>& walk,
                                     AnyReals values) {
  double found[2] = {};
  const Scratch on_gpu(executor, sizeof found);
  fill_constant(executor, {on_gpu.data(), float64, {2}, {1}}, {});
  for_each_element(executor, "kindling::check_parameter", walk,
                   KeepOutlier{values, term.least, term.greatest, on_gpu.data<double>()});
  queue_gpu_copy(executor, found, on_gpu.data(), sizeof found);
  fence(executor);
  return found[1] != 0 ? std::optional(found[0]) : std::nullopt;
}

std::optional<double> outlier_on_host(const Term& term, Executor executor, const Walk<1>& walk,
                                      AnyReals values) {
  std::atomic<double> outlier = term.least;
  for_each_run(
      executor, "kindling::check_parameter", walk,
      [&](const std::int64_t* at, const std::int64_t* step, std::int64_t count) {
        double run[reals_at_once];
        std::int32_t places[reals_at_once + spare_places];
        values.read(at[0], step[0], count, run);
        if (find_outside(run, static_cast<int>(count), term.least, term.greatest, places) > 0)
          outlier = run[places[0]];
      });
  return outlier == term.least ? std::nullopt : std::optional(outlier.load());
}

template <class Real, bool Exponentiated>
struct Scaled {
  KOKKOS_FORCEINLINE_FUNCTION double operator()(double standard, double mean, double deviation,
                                                std::int64_t /*number*/) const {
    const Real value = scalar::fused(static_cast<Real>(standard), static_cast<Real>(deviation),
                                     static_cast<Real>(mean));
    return Exponentiated ? static_cast<Real>(scalar::exact_exp(value)) : value;
  }
};

struct Below {
  KOKKOS_FORCEINLINE_FUNCTION double operator()(double unit, double chance, double /*second*/,
                                                std::int64_t /*number*/) const {
    return unit < chance ? 1 : 0;
  }
};

struct Counted {
  Key key;
  KOKKOS_FUNCTION double operator()(double /*standard*/, double rate, double /*second*/,
                                    std::int64_t number) const {
    return scalar::poisson(rate, key, number);
  }
};

/// The arrays of its walk are the result, the three terms, and the elements' numbers.
template <class Rule>
struct Combination {
  Rule rule;
  std::byte* data;
  DType dtype;
  AnyReals terms[3];
  std::int64_t first_number;

  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    store_as(dtype, data, at[0],
             rule(terms[0][at[1]], terms[1][at[2]], terms[2][at[3]], first_number + at[4]));
  }

  void run(const std::int64_t* at, const std::int64_t* step, std::int64_t count) const {
    double runs[3][reals_at_once];
    for (int t = 0; t < 3; ++t) terms[t].read(at[t + 1], step[t + 1], count, runs[t]);
    for_each_lane(count, [own = rule, of = +runs, first = first_number + at[4],
                          apart = step[4]](std::int64_t i) {
      of[0][i] = own(of[0][i], of[1][i], of[2][i], first + i * apart);
    });
    if (step[0] == 1)
      return convert_run(dtype, data + at[0] * element_size(dtype), float64, runs[0], count);
    for (std::int64_t i = 0; i < count; ++i) store_as(dtype, data, at[0] + i * step[0], runs[0][i]);
  }
};

template <class Rule>
void combine_by(Rule rule, const Varying& varying, const Ingredients& from, const Destination& to) {
  static const std::string label = "kindling::combine";
  const Shape numbers = row_major_strides(to.whole.sizes);
  const Walk<5> walk(to.memory.sizes, {&to.memory.strides, &from.standard.strides,
                                       &from.first.strides, &from.second.strides, &numbers});
  const Combination<Rule> kernel{rule,
                                 static_cast<std::byte*>(to.memory.data),
                                 to.whole.dtype,
                                 {{from.standard.data, from.standard.dtype},
                                  {from.first.data, from.first.dtype, varying.first.number},
                                  {from.second.data, from.second.dtype, varying.second.number}},
                                 dot(to.offset, numbers)};
  if (to.on_gpu() || portable_kernel_selected())
    return for_each_element(to.executor, label, walk, kernel);
  for_each_run(to.executor, label, walk, [&](auto... arguments) { kernel.run(arguments...); });
}

}  // namespace

void Term::refuse(std::string_view function, double value) const {
  const bool overflows = limited_by && std::isfinite(value) && (value > greatest || least != 0);
  fail(function, recipe ? "expected every " : "expected a ", name, " in [", least, ", ", greatest,
       "], got ", Scalar(value),
       overflows ? concat("; ", *limited_by, " cannot hold the values") : "");
}

void require_in_range(std::string_view function, const Term& term, Executor executor,
                      const Memory& values) {
  if (product(values.sizes) == 0) return;
  const Walk<1> walk(values.sizes, {&values.strides});
  const auto find = executor.kind == Executor::Kind::gpu ? outlier_on_gpu : outlier_on_host;
  if (const auto outlier = find(term, executor, walk, {values.data, values.dtype}))
    term.refuse(function, *outlier);
}

void combine(const Varying& varying, const Ingredients& from, const Destination& to) {
  const auto by = [&](auto rule) { combine_by(rule, varying, from, to); };
  const bool is_double = to.whole.dtype == float64;
  switch (varying.kind) {
    case Varying::Kind::normal:
      return is_double ? by(Scaled<double, false>{}) : by(Scaled<float, false>{});
    case Varying::Kind::log_normal:
      return is_double ? by(Scaled<double, true>{}) : by(Scaled<float, true>{});
    case Varying::Kind::bernoulli:
      return by(Below{});
    case Varying::Kind::poisson:
      return by(Counted{from.key});
  }
}

}  // namespace kindling::detail

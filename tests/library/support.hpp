// What the C++ tests share.

#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <kindling/kindling.hpp>
#include <numeric>
#include <random>
#include <vector>

#include "backend/simd.hpp"

namespace kd = kindling;

// The tests run once for each device of the build, which is the default device meanwhile.

template <class T = double>
std::vector<T> values_of(const kd::Tensor& tensor) {
  const kd::Tensor flat = tensor.detach().to("cpu").to(kd::dtype_of<T>).contiguous();
  return {flat.data<T>(), flat.data<T>() + flat.numel()};
}

inline std::string bytes_of(const kd::Tensor& tensor) {
  const kd::Tensor flat = tensor.detach().to("cpu").contiguous();
  return flat.numel() == 0 ? ""
                           : std::string(static_cast<const char*>(flat.data_ptr()), flat.nbytes());
}

inline testing::AssertionResult same_bits(const kd::Tensor& got, const kd::Tensor& want) {
  if (got.sizes() == want.sizes() && got.dtype() == want.dtype() &&
      bytes_of(got) == bytes_of(want)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "got\n" << got << "\ninstead of\n" << want;
}

/// The message of the kd::Error that `call` throws.
template <class Call>
std::string error_of(const Call& call) {
  try {
    call();
  } catch (const kd::Error& error) {
    return error.what();
  }
  return "no error";
}

#define EXPECT_ERROR(statement, part) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, part, error_of([&] { (void)(statement); }))

inline kd::Tensor slice_of(kd::Tensor whole, const kd::Box& box) {
  for (std::int64_t d = 0; d < whole.dim(); ++d)
    whole = whole.slice(d, box.offset[d], box.offset[d] + box.extent[d]);
  return whole;
}

/// Seeded choices for property tests.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  std::int64_t between(std::int64_t low, std::int64_t high) {
    return low + static_cast<std::int64_t>(engine_() % (high - low + 1));
  }

  kd::Box box_in(const kd::Shape& sizes) {
    kd::Box box;
    for (const std::int64_t size : sizes) {
      const bool whole = between(0, 2) == 0;
      box.offset.push_back(whole ? 0 : between(0, size - 1));
      box.extent.push_back(whole ? size : between(1, size - box.offset.back()));
    }
    return box;
  }

 private:
  std::mt19937_64 engine_;
};

/// A tensor of these sizes with its dimensions in random order in memory, and perhaps gaps.
inline kd::Tensor scrambled(Dice& dice, const kd::Shape& sizes, kd::DType dtype) {
  std::vector<std::size_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  for (std::size_t i = 1; i < order.size(); ++i)
    std::swap(order[i], order[dice.between(0, static_cast<std::int64_t>(i))]);
  kd::Shape strides = sizes;
  std::int64_t stride = dice.between(0, 3) == 0 ? 2 : 1;
  for (const std::size_t d : order) {
    strides[d] = stride;
    stride *= sizes[d] + dice.between(0, 1);
  }
  return kd::empty_strided(sizes, strides, {.dtype = dtype});
}

/// A recipe as a released file holds it, though a new call may be refused for the range of its
/// values or the variance of its field.
template <class Options>
kd::Recipe as_stored(std::string_view factory, const kd::Shape& size,
                     const kd::detail::Arguments& arguments, const Options& options) {
  return kd::detail::build({factory, size, arguments, true}, options);
}

/// One of every way that release 1.0.0 had to fill a tensor of this size.
inline std::vector<kd::Recipe> recipes_of_every_kind(const kd::Shape& size,
                                                     kd::Engine engine = kd::Engine::xorshift64) {
  namespace recipe = kd::recipe;
  const kd::Generator generator(2026, engine);
  const auto in = [&](kd::DType dtype) {
    return recipe::RandomOptions{.generator = generator, .dtype = dtype};
  };
  std::vector<kd::Recipe> all;
  for (const kd::DType dtype :
       {kd::float16, kd::bfloat16, kd::float32, kd::float64, kd::complex64, kd::complex128}) {
    if (kd::is_complex(dtype) && engine == kd::Engine::philox) continue;
    all.push_back(recipe::randn(size, in(dtype)));
    all.push_back(recipe::uniform(-0.3, 1.7, size, in(dtype)));
    if (!kd::is_complex(dtype)) all.push_back(recipe::trunc_normal(0.5, 2, -1, 3, size, in(dtype)));
  }
  all.push_back(recipe::normal(3, 1e-6, size, in(kd::float16)));
  all.push_back(recipe::normal(0, 1e-6, size, in(kd::float16)));
  all.push_back(as_stored("normal", size, {0.0, 3e4}, in(kd::float16)));
  all.push_back(recipe::normal(0, 1e-39, size, in(kd::float32)));
  all.push_back(recipe::trunc_normal(0, 1, 6, 9, size, in(kd::float32)));
  for (const kd::DType dtype : {kd::int8, kd::int16, kd::int32, kd::float16})
    all.push_back(recipe::randint(-100, 101, size, in(dtype)));
  all.push_back(recipe::randint(0, 0x100000000, size, in(kd::uint32)));
  all.push_back(recipe::randint(INT64_MIN, INT64_MAX, size, in(kd::int64)));
  all.push_back(recipe::bernoulli(0.3, size, in(kd::bool_)));
  all.push_back(recipe::full(size, std::complex(1.5, -2.0)));
  if (size.size() == 2) all.push_back(recipe::eye(size[0], size[1]));
  if (size.size() != 1) return all;
  if (engine != kd::Engine::philox) all.push_back(recipe::randperm(size[0], in(kd::int32)));
  all.push_back(recipe::arange(-5, 3 * size[0] - 5, 3));
  all.push_back(recipe::linspace(0.1, 7.3, size[0]));
  return all;
}

/// The same for the default engine's other ways.
inline std::vector<kd::Recipe> recipes_of_further_kinds(const kd::Shape& size) {
  namespace recipe = kd::recipe;
  const kd::Generator generator(2027);
  std::vector<kd::Recipe> all;
  const kd::Recipe row = recipe::linspace(0, 1, size.back());
  for (const kd::DType dtype : {kd::float16, kd::float32, kd::float64}) {
    const recipe::RandomOptions in{.generator = generator, .dtype = dtype};
    all.push_back(as_stored("log_normal", size, {0.5, 3.0}, in));
    all.push_back(recipe::exponential(0.3, size, in));
    all.push_back(recipe::poisson(3.5, size, in));
    all.push_back(recipe::poisson(1234.5, size, in));
    all.push_back(recipe::normal(row, recipe::rand(size, in), size, in));
    all.push_back(recipe::log_normal(-1, row, size, in));
    all.push_back(recipe::bernoulli(row, size, in));
    all.push_back(recipe::poisson(recipe::exponential(0.05, {size.back()}, in), size, in));
    if (size.size() == 1) all.push_back(recipe::logspace(-7, 4.5, size[0], 3, {.dtype = dtype}));
    if (size.size() > 3 || dtype == kd::float16) continue;
    all.push_back(
        recipe::gaussian_field(size, {.len_scale = 5, .mean = row, .lognormal = true}, in));
    all.push_back(recipe::gaussian_field(
        size, {.model = kd::Covariance::exponential, .len_scale = 3, .std = 2, .lognormal = true},
        in));
    const kd::GaussianField periodic{
        .model = kd::Covariance::matern, .nu = 2.5, .len_scale = 4, .periodic = true};
    all.push_back(as_stored("gaussian_field", size, kd::detail::arguments_of(periodic), in));
  }
  return all;
}

/// Fields at points, with angles, and solenoidal ones, on a grid of this size.
inline std::vector<kd::Recipe> recipes_of_further_fields(const kd::Shape& size) {
  namespace recipe = kd::recipe;
  const kd::Generator generator(2028);
  const auto with_last = [](kd::Shape sizes, std::int64_t last) {
    sizes.push_back(last);
    return sizes;
  };
  const auto axes = static_cast<std::int64_t>(size.size());
  std::vector<kd::Recipe> all;
  for (const kd::DType dtype : {kd::float32, kd::float64}) {
    const recipe::RandomOptions in{.generator = generator, .dtype = dtype};
    const kd::Covariance model = kd::Covariance::matern;
    const kd::Recipe points = recipe::normal(0, 9, with_last(size, 4 - axes), in);
    all.push_back(recipe::gaussian_field(
        {}, {.model = model, .nu = 6, .mean = recipe::rand(size, in), .points = points}, in));
    if (axes == 1) continue;
    const std::vector<double> angles(axes == 2 ? 1 : 3, 0.7);
    all.push_back(
        recipe::gaussian_field(size, {.len_scale = 3, .lognormal = true, .angles = angles}, in));
    const kd::Shape vectors = with_last(size, axes);
    std::vector<bool> periodic;
    for (const std::int64_t side : size) periodic.push_back(side > 6);
    all.push_back(recipe::gaussian_field(
        vectors, {.model = kd::Covariance::exponential, .periodic = periodic, .solenoidal = true},
        in));
    all.push_back(recipe::gaussian_field(vectors,
                                         {.len_scale = 5,
                                          .mean = recipe::randn({axes}, in),
                                          .std = recipe::rand(with_last(size, 1), in),
                                          .solenoidal = true},
                                         in));
  }
  return all;
}

/// The tuned kernels on each SIMD target that this processor has, best first, and then "portable".
inline std::vector<std::string> all_kernels() {
  std::vector<std::string> names = kd::detail::simd_targets();
  names.emplace_back("portable");
  return names;
}

inline void select_kernels(const std::string& name) {
  using kd::detail::Kernels;
  kd::detail::select_kernels(name == "portable" ? Kernels::portable : Kernels::tuned);
  if (name != "portable") kd::detail::select_simd_target(name);
}

/// How often this thread has called operator new. main.cpp counts.
inline thread_local std::int64_t heap_allocations = 0;

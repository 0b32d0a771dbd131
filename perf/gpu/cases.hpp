// Every factory as a recipe of any size, for the programs that check a GPU.

#pragma once

#include <cmath>
#include <kindling/kindling.hpp>
#include <string>
#include <vector>

namespace kd = kindling;

struct Case {
  std::string name;
  kd::Recipe recipe;
};

/// A nearly square shape of about so many elements, whose rows are a multiple of 16.
inline kd::Shape shape_for(std::int64_t elements) {
  const auto rows = 16 * std::max<std::int64_t>(std::llround(std::sqrt(elements) / 16), 1);
  return {rows, elements / rows};
}

/// with_pytorch.py has its own calls under the same names.
inline std::vector<Case> cases_of(const kd::Shape& size) {
  namespace r = kd::recipe;
  const std::int64_t count = size[0] * size[1];
  const auto of = [](kd::DType dtype, kd::Engine engine = kd::Engine::xorshift64) {
    return r::RandomOptions{.generator = kd::Generator(7, engine), .dtype = dtype};
  };
  const auto single = [&] { return of(kd::float32); };
  const kd::Engine philox = kd::Engine::philox;
  return {
      {"zeros", r::zeros(size)},
      {"ones", r::ones(size)},
      {"full", r::full(size, 1.5)},
      {"eye", r::eye(size[0], size[1])},
      {"arange", r::arange(count)},
      {"arange float32", r::arange(count, {.dtype = kd::float32})},
      {"linspace", r::linspace(-1, 3, count)},
      {"logspace", r::logspace(-3, 3, count)},
      {"randn", r::randn(size, single())},
      {"randn float16", r::randn(size, of(kd::float16))},
      {"randn bfloat16", r::randn(size, of(kd::bfloat16))},
      {"randn float64", r::randn(size, of(kd::float64))},
      {"randn philox", r::randn(size, of(kd::float32, philox))},
      {"rand", r::rand(size, single())},
      {"rand bfloat16", r::rand(size, of(kd::bfloat16))},
      {"rand float64", r::rand(size, of(kd::float64))},
      {"rand philox", r::rand(size, of(kd::float32, philox))},
      {"normal", r::normal(1, 0.02, size, single())},
      {"normal subnormal", r::normal(0, 1e-40, size, single())},
      {"normal varying", r::normal(r::linspace(0, 1, size[1]), 2, size, single())},
      {"embedding", r::embedding(0, 1, 3, size, single())},
      {"uniform", r::uniform(-2, 3, size, single())},
      {"randint", r::randint(1000, size, of(kd::int64))},
      {"bernoulli", r::bernoulli(0.3, size, single())},
      {"trunc_normal", r::trunc_normal(0, 1, -2, 2, size, single())},
      {"log_normal", r::log_normal(0, 1, size, single())},
      {"exponential", r::exponential(2, size, single())},
      {"poisson 3", r::poisson(3, size, single())},
      {"poisson 300", r::poisson(300, size, single())},
      {"randperm", r::randperm(count, of(kd::int64))},
      {"xavier_uniform", r::xavier_uniform(size, 1, single())},
      {"xavier_normal", r::xavier_normal(size, 1, single())},
      {"kaiming_uniform", r::kaiming_uniform(size, {}, single())},
      {"kaiming_normal", r::kaiming_normal(size, {}, single())},
      {"gaussian_field",
       r::gaussian_field({size[0] / 16, 16, size[1]},
                         {.model = kd::Covariance::exponential, .len_scale = 4}, single())},
  };
}

/// Reads a program's argument.
inline std::int64_t elements_from(const char* text) {
  const std::int64_t elements = std::atoll(text);
  if (elements < 1024) throw std::runtime_error("expected 1024 elements or more");
  return elements;
}

// The factories that give a Tensor. A size is a braced list of integers, or any range of them.

#pragma once

#include <kindling/recipe/call.hpp>

namespace kindling {

/// Zeros.
inline Tensor zeros(const Shape& size, const Options& options = {}) {
  return detail::build({"zeros", size}, options);
}

/// Ones.
inline Tensor ones(const Shape& size, const Options& options = {}) {
  return detail::build({"ones", size}, options);
}

/// Values that are not specified. A file stores zeros for them.
inline Tensor empty(const Shape& size, const Options& options = {}) {
  return detail::build({"empty", size}, options);
}

/// Uniform reals in [0, 1).
inline Tensor rand(const Shape& size, const RandomOptions& options = {}) {
  return detail::build({"rand", size}, options);
}

/// Standard normals.
inline Tensor randn(const Shape& size, const RandomOptions& options = {}) {
  return detail::build({"randn", size}, options);
}

/// One value. Without a dtype, the value's kind chooses it.
inline Tensor full(const Shape& size, const Scalar& fill_value, const Options& options = {}) {
  return detail::build({"full", size, {fill_value}}, options);
}

/// Uniform integers in [low, high).
inline Tensor randint(Integer low, std::integral auto high, const Shape& size,
                      const RandomOptions& options = {}) {
  return detail::build({"randint", size, {low.value, high}}, options);
}

/// Uniform integers in [0, high).
inline Tensor randint(Integer high, const Shape& size, const RandomOptions& options = {}) {
  return randint(0, high.value, size, options);
}

/// 0 to n - 1 in a random order.
inline Tensor randperm(Integer n, const RandomOptions& options = {}) {
  return detail::build({"randperm", {}, {n.value}}, options);
}

/// Normals of this mean and standard deviation.
inline Tensor normal(double mean, double std, const Shape& size,
                     const RandomOptions& options = {}) {
  return detail::build({"normal", size, {mean, std}}, options);
}

/// Normals whose mean or deviation varies.
inline Tensor normal(const NumberOrTensor& mean, const NumberOrTensor& std, const Shape& size,
                     const RandomOptions& options = {}) {
  return detail::build(detail::call_with_tensors("normal", {mean, std}, &size), options);
}

/// The same, of the size to which they broadcast.
inline Tensor normal(const NumberOrTensor& mean, const NumberOrTensor& std,
                     const RandomOptions& options = {}) {
  return detail::build(detail::call_with_tensors("normal", {mean, std}), options);
}

/// The values of normal, but for a row of zeros, as torch.nn.Embedding starts with a padding_idx.
inline Tensor embedding(double mean, double std, std::int64_t padding_idx, const Shape& size,
                        const RandomOptions& options = {}) {
  return detail::build({"embedding", size, {mean, std, padding_idx}}, options);
}

/// Uniform reals in [low, high).
inline Tensor uniform(double low, double high, const Shape& size,
                      const RandomOptions& options = {}) {
  return detail::build({"uniform", size, {low, high}}, options);
}

/// Ones with probability p, and otherwise zeros.
inline Tensor bernoulli(double p, const Shape& size, const RandomOptions& options = {}) {
  return detail::build({"bernoulli", size, {p}}, options);
}

/// Ones with a probability that varies.
inline Tensor bernoulli(const NumberOrTensor& p, const Shape& size,
                        const RandomOptions& options = {}) {
  return detail::build(detail::call_with_tensors("bernoulli", {p}, &size), options);
}

/// Normals restricted to [a, b].
inline Tensor trunc_normal(double mean, double std, double a, double b, const Shape& size,
                           const RandomOptions& options = {}) {
  return detail::build({"trunc_normal", size, {mean, std, a, b}}, options);
}

/// e to the power of normals of this mean and deviation.
inline Tensor log_normal(const NumberOrTensor& mean, const NumberOrTensor& std, const Shape& size,
                         const RandomOptions& options = {}) {
  return detail::build(detail::call_with_tensors("log_normal", {mean, std}, &size), options);
}

/// Exponential values of this rate, whose mean is 1 / lambd.
inline Tensor exponential(double lambd, const Shape& size, const RandomOptions& options = {}) {
  return detail::build({"exponential", size, {lambd}}, options);
}

/// Poisson counts of this mean.
inline Tensor poisson(const NumberOrTensor& rate, const Shape& size,
                      const RandomOptions& options = {}) {
  return detail::build(detail::call_with_tensors("poisson", {rate}, &size), options);
}

/// The same, of the size of that tensor.
inline Tensor poisson(const Tensor& rate, const RandomOptions& options = {}) {
  return detail::build(detail::call_with_tensors("poisson", {rate}), options);
}

/// A correlated Gaussian field of one to three dimensions.
inline Tensor gaussian_field(const Shape& size, const GaussianField& arguments = {},
                             const RandomOptions& options = {}) {
  return detail::build({"gaussian_field", size, detail::arguments_of(arguments)}, options);
}

/// From start up to end, which is left out, by step.
inline Tensor arange(const Scalar& start, const Scalar& end, std::convertible_to<Scalar> auto step,
                     const Options& options = {}) {
  return detail::build({"arange", {}, {start, end, step}}, options);
}

/// From start up to end, by 1.
inline Tensor arange(const Scalar& start, std::convertible_to<Scalar> auto end,
                     const Options& options = {}) {
  return arange(start, end, 1, options);
}

/// From 0 up to end, by 1.
inline Tensor arange(const Scalar& end, const Options& options = {}) {
  return arange(0, end, 1, options);
}

/// Evenly spaced values from start to end, both included.
inline Tensor linspace(const Scalar& start, const Scalar& end, Integer steps,
                       const Options& options = {}) {
  return detail::build({"linspace", {}, {start, end, steps.value}}, options);
}

/// The base to the powers that linspace gives.
inline Tensor logspace(const Scalar& start, const Scalar& end, Integer steps,
                       std::convertible_to<double> auto base, const Options& options = {}) {
  return detail::build({"logspace", {}, {start, end, steps.value, static_cast<double>(base)}},
                       options);
}

/// The same with a base of 10.
inline Tensor logspace(const Scalar& start, const Scalar& end, Integer steps,
                       const Options& options = {}) {
  return logspace(start, end, steps, 10, options);
}

/// An n by m matrix with ones on its diagonal.
inline Tensor eye(Integer n, std::integral auto m, const Options& options = {}) {
  return detail::build({"eye", {}, {n.value, m}}, options);
}

/// The identity matrix.
inline Tensor eye(Integer n, const Options& options = {}) { return eye(n, n.value, options); }

/// Glorot's uniform weights, of variance 2 gain^2 / (fan_in + fan_out).
inline Tensor xavier_uniform(const Shape& size, double gain = 1,
                             const RandomOptions& options = {}) {
  return detail::build({"xavier_uniform", size, {gain}}, options);
}

/// Glorot's normal weights, of variance 2 gain^2 / (fan_in + fan_out).
inline Tensor xavier_normal(const Shape& size, double gain = 1, const RandomOptions& options = {}) {
  return detail::build({"xavier_normal", size, {gain}}, options);
}

/// He's uniform weights, of variance gain^2 / fan.
inline Tensor kaiming_uniform(const Shape& size, const Kaiming& arguments = {},
                              const RandomOptions& options = {}) {
  return detail::build({"kaiming_uniform", size, detail::arguments_of(arguments)}, options);
}

/// He's normal weights, of variance gain^2 / fan.
inline Tensor kaiming_normal(const Shape& size, const Kaiming& arguments = {},
                             const RandomOptions& options = {}) {
  return detail::build({"kaiming_normal", size, detail::arguments_of(arguments)}, options);
}

// The `_like` forms take the input's sizes, dtype, layout, device and order in memory.

/// Zeros, like the input.
inline Tensor zeros_like(const Tensor& input, const LikeOptions& options = {}) {
  return detail::build_like({"zeros_like"}, input, options);
}

/// Ones, like the input.
inline Tensor ones_like(const Tensor& input, const LikeOptions& options = {}) {
  return detail::build_like({"ones_like"}, input, options);
}

/// Values that are not specified, like the input.
inline Tensor empty_like(const Tensor& input, const LikeOptions& options = {}) {
  return detail::build_like({"empty_like"}, input, options);
}

/// One value, like the input.
inline Tensor full_like(const Tensor& input, const Scalar& fill_value,
                        const LikeOptions& options = {}) {
  return detail::build_like({"full_like", {}, {fill_value}}, input, options);
}

/// Uniform reals in [0, 1), like the input.
inline Tensor rand_like(const Tensor& input, const RandomLikeOptions& options = {}) {
  return detail::build_like({"rand_like"}, input, options);
}

/// Standard normals, like the input.
inline Tensor randn_like(const Tensor& input, const RandomLikeOptions& options = {}) {
  return detail::build_like({"randn_like"}, input, options);
}

/// Uniform integers in [low, high), like the input.
inline Tensor randint_like(const Tensor& input, Integer low, std::integral auto high,
                           const RandomLikeOptions& options = {}) {
  return detail::build_like({"randint_like", {}, {low.value, high}}, input, options);
}

/// Uniform integers in [0, high), like the input.
inline Tensor randint_like(const Tensor& input, Integer high,
                           const RandomLikeOptions& options = {}) {
  return randint_like(input, 0, high.value, options);
}

}  // namespace kindling

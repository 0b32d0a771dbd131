// A row for each factory.

#include "factories/catalog.hpp"

#include <deque>

#include "base/fail.hpp"
#include "base/names.hpp"
#include "factories/inputs.hpp"
#include "factories/rules.hpp"
#include "recipe/json.hpp"

namespace kindling::detail {
namespace {

using Kind = Parameter::Kind;

DType always_int64(const Arguments& /*arguments*/) { return int64; }
DType dtype_for_full(const Arguments& arguments) { return natural_dtype(arguments[0]); }

DType dtype_for_arange(const Arguments& given) {
  const bool whole = given[0].is_integral() && given[1].is_integral() && given[2].is_integral();
  return whole ? int64 : get_default_dtype();
}

DType dtype_for_linspace(const Arguments& given) {
  return std::max({get_default_dtype(), natural_dtype(given[0]), natural_dtype(given[1])});
}

constexpr std::string_view fan_modes[] = {"fan_in", "fan_out"};
constexpr std::string_view nonlinearities[] = {"linear", "sigmoid",    "tanh",
                                               "relu",   "leaky_relu", "selu"};
constexpr std::string_view linear_layers[] = {
    "conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"};

constexpr std::string_view covariances[] = {"gaussian", "exponential", "matern"};

Parameter or_tensor(std::string_view name, std::optional<Scalar> fallback) {
  return {.name = name, .kind = Kind::real, .fallback = fallback, .or_else = Parameter::Or::tensor};
}

Parameter per_axis(std::string_view name, Kind kind, Scalar fallback) {
  return {.name = name, .kind = kind, .fallback = fallback, .or_else = Parameter::Or::one_an_axis};
}

// NOLINTNEXTLINE(readability-function-size): it is data, a row for each factory
std::vector<Factory> make_catalog() {
  const Parameter mean{"mean", Kind::real, 0.0};
  const Parameter deviation{"std", Kind::real, 1.0};
  const std::vector<Parameter> xavier{{"gain", Kind::real, 1.0}};
  const Arguments usual = arguments_of(Kaiming{});
  const std::vector<Parameter> kaiming{
      {"a", Kind::real, usual[0]},
      {"mode", Kind::choice, usual[1], false, fan_modes},
      {"nonlinearity", Kind::choice, usual[2], false, nonlinearities, linear_layers}};
  return {
      {.name = "zeros", .summary = "Zeros", .rule = rules::zeros, .has_like = true, .sparse = true},
      {.name = "ones", .summary = "Ones", .rule = rules::ones, .has_like = true},
      {.name = "empty",
       .summary = "Unspecified values, stored as zeros",
       .rule = rules::empty,
       .has_like = true,
       .sparse = true},
      {.name = "full",
       .summary = "One value",
       .parameters = {{"fill_value", Kind::number}},
       .rule = rules::full,
       .default_dtype = dtype_for_full,
       .has_like = true},
      {.name = "rand",
       .summary = "Uniform reals in [0, 1)",
       .rule = rules::rand,
       .random = true,
       .has_like = true},
      {.name = "randn",
       .summary = "Standard normals",
       .rule = rules::randn,
       .random = true,
       .has_like = true},
      {.name = "randint",
       .summary = "Uniform integers in [low, high)",
       .parameters = {{"low", Kind::integer, 0}, {"high", Kind::integer}},
       .rule = rules::randint,
       .default_dtype = always_int64,
       .random = true,
       .has_like = true},
      {.name = "randperm",
       .summary = "0 to n - 1 in random order",
       .parameters = {{"n", Kind::integer}},
       .rule = rules::randperm,
       .default_dtype = always_int64,
       .sized = false,
       .random = true},
      {.name = "normal",
       .summary = "Normals",
       .parameters = {or_tensor("mean", 0.0), or_tensor("std", 1.0)},
       .rule = rules::normal,
       .default_dtype = dtype_of_inputs,
       .random = true},
      {.name = "embedding",
       .summary = "Normals, but for a row of zeros",
       .parameters = {mean, deviation, {"padding_idx", Kind::integer}},
       .rule = rules::embedding,
       .random = true},
      {.name = "uniform",
       .summary = "Uniform reals in [low, high)",
       .parameters = {{"low", Kind::real, 0.0}, {"high", Kind::real, 1.0}},
       .rule = rules::uniform,
       .random = true},
      {.name = "bernoulli",
       .summary = "Ones with probability p, else zeros",
       .parameters = {or_tensor("p", 0.5)},
       .rule = rules::bernoulli,
       .default_dtype = dtype_of_inputs,
       .random = true},
      {.name = "trunc_normal",
       .summary = "Normals restricted to [a, b]",
       .parameters = {mean, deviation, {"a", Kind::real, -2.0}, {"b", Kind::real, 2.0}},
       .rule = rules::trunc_normal,
       .random = true},
      {.name = "log_normal",
       .summary = "e to the power of normals",
       .parameters = {or_tensor("mean", 1.0), or_tensor("std", 2.0)},
       .rule = rules::log_normal,
       .default_dtype = dtype_of_inputs,
       .random = true},
      {.name = "exponential",
       .summary = "Exponential values of rate lambd",
       .parameters = {{"lambd", Kind::real, 1.0}},
       .rule = rules::exponential,
       .random = true},
      {.name = "poisson",
       .summary = "Poisson counts",
       .parameters = {or_tensor("rate", std::nullopt)},
       .rule = rules::poisson,
       .default_dtype = dtype_of_inputs,
       .random = true},
      {.name = "gaussian_field",
       .summary = "A correlated Gaussian field",
       .parameters = {{"model", Kind::choice, 0, false, covariances},
                      {"nu", Kind::real, 1.0},
                      per_axis("len_scale", Kind::real, 1.0),
                      or_tensor("mean", 0.0),
                      or_tensor("std", 1.0),
                      {"lognormal", Kind::truth, false},
                      per_axis("periodic", Kind::truth, false),
                      per_axis("spacing", Kind::real, 1.0)},
       .rule = rules::gaussian_field,
       .default_dtype = dtype_of_inputs,
       .random = true},
      {.name = "arange",
       .summary = "From start up to end, by step",
       .parameters = {{"start", Kind::number, 0}, {"end", Kind::number}, {"step", Kind::number, 1}},
       .rule = rules::arange,
       .default_dtype = dtype_for_arange,
       .sized = false,
       .keeps_out_shape = true},
      {.name = "linspace",
       .summary = "Evenly spaced values from start to end",
       .parameters = {{"start", Kind::number}, {"end", Kind::number}, {"steps", Kind::integer}},
       .rule = rules::linspace,
       .default_dtype = dtype_for_linspace,
       .sized = false,
       .keeps_out_shape = true},
      {.name = "logspace",
       .summary = "The base to evenly spaced powers",
       .parameters = {{"start", Kind::number},
                      {"end", Kind::number},
                      {"steps", Kind::integer},
                      {"base", Kind::real, 10.0}},
       .rule = rules::logspace,
       .sized = false,
       .keeps_out_shape = true},
      {.name = "eye",
       .summary = "Ones on the diagonal of an n by m matrix",
       .parameters = {{"n", Kind::integer}, {"m", Kind::integer, {}, true}},
       .rule = rules::eye,
       .sized = false},
      {.name = "xavier_uniform",
       .summary = "Glorot's uniform weights",
       .parameters = xavier,
       .rule = rules::xavier_uniform,
       .random = true},
      {.name = "xavier_normal",
       .summary = "Glorot's normal weights",
       .parameters = xavier,
       .rule = rules::xavier_normal,
       .random = true},
      {.name = "kaiming_uniform",
       .summary = "He's uniform weights",
       .parameters = kaiming,
       .rule = rules::kaiming_uniform,
       .random = true},
      {.name = "kaiming_normal",
       .summary = "He's normal weights",
       .parameters = kaiming,
       .rule = rules::kaiming_normal,
       .random = true},
  };
}

}  // namespace

const std::vector<Factory>& factories() {
  static const std::vector<Factory> catalog = make_catalog();
  return catalog;
}

const Factory& factory_named(std::string_view function) {
  const std::string_view base = function.substr(0, function.size() - (is_like(function) ? 5 : 0));
  for (const Factory& factory : factories()) {
    if (factory.name == base && (factory.has_like || !is_like(function))) return factory;
  }
  throw Error(unknown_name("factory", function, function_names()));
}

std::span<const std::string_view> function_names() {
  static std::deque<std::string> like_names;
  static const std::vector<std::string_view> names = [] {
    std::vector<std::string_view> all;
    for (const Factory& factory : factories()) {
      all.push_back(factory.name);
      if (factory.has_like) all.push_back(like_names.emplace_back(concat(factory.name, "_like")));
    }
    return all;
  }();
  return names;
}

}  // namespace kindling::detail

kindling::Recipe kindling::Recipe::from_json(std::string_view text) {
  return detail::recipe_from_json(text, detail::factory_named);
}

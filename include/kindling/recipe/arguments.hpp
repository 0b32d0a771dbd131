// Arguments of factories that are more than a number.

#pragma once

#include <initializer_list>
#include <kindling/recipe/recipe.hpp>
#include <variant>
#include <vector>

namespace kindling {

/// A parameter that is one number, or a tensor or recipe that is broadcast to the result.
class NumberOrTensor {
 public:
  using Value = std::variant<double, Tensor, Recipe>;

  NumberOrTensor(double number) : value_(number) {}
  /// A recipe keeps a copy of it, and so takes at most 4 MiB.
  NumberOrTensor(Tensor tensor) : value_(std::move(tensor)) {}
  NumberOrTensor(Recipe recipe) : value_(std::move(recipe)) {}

  /// For std::visit and std::get.
  const Value& value() const { return value_; }

 private:
  Value value_;
};

/// One value for all axes, or a list with one for each.
template <class T>
class PerAxis {
 public:
  PerAxis(T all) : values_{all} {}
  PerAxis(std::initializer_list<T> each) : values_(each) {}
  PerAxis(std::vector<T> each) : values_(std::move(each)) {}

  /// As given.
  const std::vector<T>& values() const { return values_; }

 private:
  std::vector<T> values_;
};

/// How a field's correlation falls with distance, by GSTools' conventions.
enum class Covariance : std::uint8_t { gaussian, exponential, matern };

/// The arguments of gaussian_field. docs/fields.md describes them.
struct GaussianField {
  Covariance model = Covariance::gaussian;
  double nu = 1;                  ///< The smoothness of matern, from 0.2 to 30.
  PerAxis<double> len_scale = 1;  ///< In the units of `spacing`.
  NumberOrTensor mean = 0;        ///< With `std`, of the field before any exponential.
  NumberOrTensor std = 1;
  bool lognormal = false;
  PerAxis<bool> periodic = false;
  PerAxis<double> spacing = 1;  ///< Between cells.
};

}  // namespace kindling

// gaussian_field: its source, its rule and its row in the catalog.

#include "factories/field/field.hpp"

#include <cmath>

#include "backend/simd.hpp"
#include "core/error.hpp"
#include "factories/rules.hpp"
#include "factories/varying.hpp"

namespace kindling::detail {
namespace {

class FieldSource final : public RandomSource {
 public:
  explicit FieldSource(Field field) : field_(std::move(field)) {
    traits_.reaches_neighbours = true;
  }

  void fill(const Destination& to) const override {
    if (is_portable(to.exec_space)) return make_field_portably(field_, call().key(), to);
    make_field_on_host(field_, call().key(), to);
  }

  std::optional<double> fraction_in(const Bin& bin) const override {
    return mass_in(bin, {.scale = field_.scaling.deviation * std::sqrt(field_.variance),
                         .shift = field_.scaling.mean,
                         .exponentiated = field_.scaling.lognormal});
  }

 private:
  Field field_;
};

/// The indices of its parameters in the catalog's row.
namespace at {
constexpr std::size_t model = 0, nu = 1, len_scale = 2, mean = 3, deviation = 4, lognormal = 5,
                      periodic = 6, spacing = 7;
}  // namespace at

/// Gives a parameter's value for each axis, and stores that list in the plan.
std::vector<double> for_each_axis(Plan& plan, std::size_t place) {
  const auto* given = plan.arguments.find<std::vector<double>>(place);
  std::vector<double> values =
      given != nullptr ? *given : std::vector{plan.arguments[place].to<double>()};
  if (values.size() == 1) values.resize(plan.sizes.size(), values[0]);
  if (values.size() != plan.sizes.size()) {
    fail(plan.function, "expected one ", plan.factory->parameters[place].name,
         ", or one for each of ", plan.sizes.size(), " dimensions, got ", values.size());
  }
  plan.arguments.set(place, values);
  return values;
}

std::vector<double> lengths_for_each_axis(Plan& plan, std::size_t place) {
  std::vector<double> values = for_each_axis(plan, place);
  for (const double value : values) {
    if (value > 0 && std::isfinite(value)) continue;
    fail(plan.function, "expected a ", plan.factory->parameters[place].name,
         " that is positive and finite, got ", Scalar(value));
  }
  return values;
}

std::array<FieldAxis, field_axes> axes_of(Plan& plan) {
  const std::size_t rank = plan.sizes.size();
  if (rank < 1 || rank > field_axes || std::ranges::max(plan.sizes) > std::int64_t{1} << 48)
    fail(plan.function, "expected 1 to 3 dimensions of at most 2^48 cells, got size ", plan.sizes);
  const auto lengths = lengths_for_each_axis(plan, at::len_scale);
  const auto spacing = lengths_for_each_axis(plan, at::spacing);
  const auto periodic = for_each_axis(plan, at::periodic);
  std::array<FieldAxis, field_axes> axes;
  for (std::size_t d = 0; d < rank; ++d) {
    const double cells = lengths[d] / spacing[d];
    if (cells > 1e12)
      fail(plan.function, "expected a len_scale of at most 1e12 cells, got ", Scalar(cells));
    // One cell has no neighbour to wrap to, and its images would only add variance.
    axes[field_axes - rank + d] = {cells,
                                   periodic[d] != 0 && plan.sizes[d] > 1 ? plan.sizes[d] : 0};
  }
  return axes;
}

/// A periodic field's covariance is the model's summed over the images of a cell, so one that is
/// small beside its len_scale has more variance than was asked for.
void require_stated_variance(const Plan& plan, Covariance model, double nu,
                             const std::array<FieldAxis, field_axes>& axes, double variance) {
  constexpr double most_variance = 1.1;
  if (variance <= most_variance || plan.from_file || product(plan.sizes) == 0) return;
  auto larger = axes;
  for (double lengths = 1; field_of(model, nu, larger).variance > most_variance; lengths *= 1.05) {
    for (FieldAxis& axis : larger) {
      if (axis.period > 0)
        axis.period = std::max(axis.period, std::int64_t(std::ceil(lengths * axis.length)));
    }
  }
  Shape enough = plan.sizes;
  for (std::size_t d = 0; d < enough.size(); ++d)
    enough[d] = std::max(enough[d], larger[field_axes - enough.size() + d].period);
  fail(plan.function, "a periodic field of size ", plan.sizes, " meets its own images, which add ",
       std::round(100 * (variance - 1)), "% to its variance; size ", enough,
       " would do, as would a shorter len_scale");
}

void gaussian_field_rule(Plan& plan) {
  require_dtype(plan, plan.dtype == float32 || plan.dtype == float64, "float32 or float64");
  const int number = plan.arguments[at::model].to<int>();
  if (number > static_cast<int>(Covariance::matern))
    fail(plan.function, "there is no model of number ", number);
  const auto model = static_cast<Covariance>(number);
  const auto nu = plan.arguments[at::nu].to<double>();
  if (model != Covariance::matern && nu != 1) {
    fail(plan.function, "only the model matern has a nu, and this one is ",
         plan.factory->parameters[at::model].text_of(Scalar(number)));
  }
  checked_parameter(plan, at::nu, 0.2, 30);
  const auto axes = axes_of(plan);
  Field field = field_of(model, nu, axes);
  require_stated_variance(plan, model, nu, axes, field.variance);
  const bool lognormal = plan.arguments[at::lognormal].to<bool>();
  if (has_input(plan)) {
    return scale_and_shift(plan, at::mean,
                           lognormal ? Varying::Kind::log_normal : Varying::Kind::normal,
                           plan.dtype, std::make_unique<FieldSource>(field));
  }
  const double largest = largest_finite(plan.dtype);
  field.scaling = {checked_parameter(plan, at::mean, -largest, largest).number,
                   checked_parameter(plan, at::deviation, 0, largest).number, lognormal};
  plan.source = std::make_unique<FieldSource>(field);
  require_dtype_holds_draws(plan, lognormal);
}

constexpr std::string_view covariances[] = {"gaussian", "exponential", "matern"};

Parameter per_axis(std::string_view name, Parameter::Kind kind, Scalar fallback) {
  return {.name = name, .kind = kind, .fallback = fallback, .or_else = Parameter::Or::one_per_axis};
}

}  // namespace

std::vector<Factory> field_factories() {
  return {
      {.name = "gaussian_field",
       .summary = "A correlated Gaussian field",
       .parameters = {{"model", Parameter::Kind::choice, 0, false, covariances},
                      {"nu", Parameter::Kind::real, 1.0},
                      per_axis("len_scale", Parameter::Kind::real, 1.0),
                      Parameter::or_tensor("mean", 0.0),
                      Parameter::or_tensor("std", 1.0),
                      {"lognormal", Parameter::Kind::truth, false},
                      per_axis("periodic", Parameter::Kind::truth, false),
                      per_axis("spacing", Parameter::Kind::real, 1.0)},
       .rule = gaussian_field_rule,
       .default_dtype = dtype_of_inputs,
       .random = true},
  };
}

}  // namespace kindling::detail

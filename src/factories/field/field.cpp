// gaussian_field: its source, its rule and its row in the catalog.

#include "factories/field/field.hpp"

#include <cfloat>
#include <cmath>

#include "core/error.hpp"
#include "factories/field/sources.hpp"
#include "factories/rules.hpp"

namespace kindling::detail {
namespace {

class GridSource final : public FieldSource {
 public:
  explicit GridSource(Field field)
      : FieldSource(field.scaling, field.variance), field_(std::move(field)) {
    traits_.reaches_neighbours = true;
  }

  void fill(const Destination& to) const override { make_field(field_, call().key(), to); }

 private:
  Field field_;
};

/// The indices of its parameters in the catalog's row.
namespace at {
constexpr std::size_t model = 0, nu = 1, len_scale = 2, mean = 3, deviation = 4, lognormal = 5,
                      periodic = 6, spacing = 7, solenoidal = 8, angles = 9, points = 10;
}  // namespace at

std::vector<double> list_at(const Plan& plan, std::size_t place) {
  const auto* given = plan.arguments.find<std::vector<double>>(place);
  return given != nullptr ? *given : std::vector{plan.arguments[place].to<double>()};
}

/// Gives a parameter's value for each axis, and stores that list in the plan.
std::vector<double> for_each_axis(Plan& plan, std::size_t place, std::size_t axes) {
  std::vector<double> values = list_at(plan, place);
  if (values.size() == 1) values.resize(axes, values[0]);
  if (values.size() != axes) {
    fail(plan.function, "expected one ", plan.factory->parameters[place].name,
         ", or one for each of ", axes, " dimensions, got ", values.size());
  }
  plan.arguments.set(place, values);
  return values;
}

std::vector<double> lengths_for_each_axis(Plan& plan, std::size_t place, std::size_t axes) {
  std::vector<double> values = for_each_axis(plan, place, axes);
  for (const double value : values) {
    if (value > 0 && std::isfinite(value)) continue;
    fail(plan.function, "expected a ", plan.factory->parameters[place].name,
         " that is positive and finite, got ", Scalar(value));
  }
  return values;
}

/// Gives none if all are 0.
std::vector<double> angles_of(const Plan& plan, std::size_t axes) {
  std::vector<double> angles = list_at(plan, at::angles);
  const std::size_t planes = axes * (axes - 1) / 2;
  if (angles.size() != planes && angles != std::vector{0.0}) {
    fail(plan.function, "a field of ", axes, axes == 1 ? " dimension has " : " dimensions has ",
         planes, planes == 1 ? " angle" : " angles", ", got ", angles.size());
  }
  for (const double angle : angles) {
    if (!(std::abs(angle) <= 6.3))
      fail(plan.function, "expected angles in radians, of one turn at most, got ", Scalar(angle));
  }
  if (std::ranges::count(angles, 0) == std::ssize(angles)) angles.clear();
  return angles;
}

/// The checked arguments that all kinds of field have.
struct FieldArguments {
  Covariance model;
  double nu;
  std::vector<double> lengths;
  std::vector<double> spacing;
  std::vector<double> periodic;
  std::vector<double> angles;

  FieldArguments(Plan& plan, std::size_t axes)
      : model(static_cast<Covariance>(plan.arguments[at::model].to<int>())),
        nu(real_argument(plan, at::nu)),
        lengths(lengths_for_each_axis(plan, at::len_scale, axes)),
        spacing(lengths_for_each_axis(plan, at::spacing, axes)),
        periodic(for_each_axis(plan, at::periodic, axes)),
        angles(angles_of(plan, axes)) {
    const int number = plan.arguments[at::model].to<int>();
    if (number > static_cast<int>(Covariance::matern))
      fail(plan.function, "there is no model of number ", number);
    if (model != Covariance::matern && nu != 1) {
      fail(plan.function, "only the model matern has a nu, and this one is ",
           plan.factory->parameters[at::model].text_of(Scalar(number)));
    }
    checked_parameter(plan, at::nu, 0.2, 30);
  }

  bool is_periodic() const { return std::ranges::count(periodic, 0) < std::ssize(periodic); }
};

/// The plan's first dimensions are the grid's.
FieldAxes axes_of(const Plan& plan, const FieldArguments& given) {
  const std::size_t count = given.lengths.size();
  FieldAxes axes;
  for (std::size_t d = 0; d < count; ++d) {
    const double cells = given.lengths[d] / given.spacing[d];
    if (cells > 1e12)
      fail(plan.function, "expected a len_scale of at most 1e12 cells, got ", Scalar(cells));
    // One cell has no neighbour to wrap to, and its images would only add variance.
    axes[field_axes - count + d] = {
        cells, given.periodic[d] != 0 && plan.sizes[d] > 1 ? plan.sizes[d] : 0};
  }
  return axes;
}

/// A periodic field's covariance is the model's summed over the images of a cell, so one that is
/// small beside its len_scale does not have the variance that was asked for. `count` of the plan's
/// dimensions are the grid's.
void require_stated_variance(const Plan& plan, std::size_t count, const FieldAxes& axes,
                             double variance, double tolerance,
                             FunctionRef<double(const FieldAxes&)> variance_with) {
  const auto is_near = [&](double found) {
    return found <= 1 + tolerance && found >= 1 - tolerance;
  };
  if (is_near(variance) || plan.from_file || product(plan.sizes) == 0) return;
  auto larger = axes;
  for (double lengths = 1; !is_near(variance_with(larger)); lengths *= 1.05) {
    for (FieldAxis& axis : larger) {
      if (axis.period > 0)
        axis.period = std::max(axis.period, std::int64_t(std::ceil(lengths * axis.length)));
    }
  }
  Shape enough = plan.sizes;
  for (std::size_t d = 0; d < count; ++d)
    enough[d] = std::max(enough[d], larger[field_axes - count + d].period);
  fail(plan.function, "a periodic field of size ", plan.sizes, " meets its own images, which ",
       variance > 1 ? "add " : "take ", std::round(100 * std::abs(variance - 1)),
       variance > 1 ? "% to" : "% from", " its variance; size ", enough,
       " would do, as would a shorter len_scale");
}

/// Gives the plan the source that `source_with` makes, with the plan's mean and deviation.
void set_scaled_source(Plan& plan,
                       FunctionRef<std::unique_ptr<Source>(const FieldScaling&)> source_with) {
  const bool lognormal = plan.arguments[at::lognormal].to<bool>();
  if (plan.arguments.find<Recipe>(at::mean) != nullptr ||
      plan.arguments.find<Recipe>(at::deviation) != nullptr) {
    return scale_and_shift(plan, at::mean,
                           lognormal ? Varying::Kind::log_normal : Varying::Kind::normal,
                           plan.dtype, source_with({}));
  }
  const double largest = largest_finite(plan.dtype);
  plan.source = source_with({checked_parameter(plan, at::mean, -largest, largest).number,
                             checked_parameter(plan, at::deviation, 0, largest).number, lognormal});
  require_dtype_holds_draws(plan, lognormal);
}

/// Beyond this many correlation lengths, the narrowest lattice's indices would overflow.
constexpr double farthest_point = 1e11;

void points_rule(Plan& plan, const Recipe& points) {
  const FieldArguments given(plan, points.sizes().back());
  if (given.is_periodic()) fail(plan.function, "a field at points cannot be periodic");
  if (std::ranges::count(given.spacing, 1) != std::ssize(given.spacing))
    fail(plan.function, "a field at points has no spacing; len_scale is in the points' units");
  const double farthest = std::min(farthest_point * std::ranges::min(given.lengths), DBL_MAX);
  const VaryingParameter checked = checked_parameter(plan, at::points, -farthest, farthest);
  set_scaled_source(plan, [&](const FieldScaling& scaling) {
    return point_source(point_field_of(given.model, given.nu, given.lengths, given.angles), scaling,
                        checked);
  });
}

void turned_grid_rule(Plan& plan, const FieldArguments& given) {
  if (given.is_periodic()) fail(plan.function, "a field with angles cannot be periodic");
  for (std::size_t d = 0; d < plan.sizes.size(); ++d) {
    const double side = static_cast<double>(plan.sizes[d]) * given.spacing[d];
    if (side / std::ranges::min(given.lengths) > farthest_point)
      fail(plan.function, "with angles, a side may be 1e11 times the shortest len_scale at most");
  }
  set_scaled_source(plan, [&](const FieldScaling& scaling) {
    return point_source(point_field_of(given.model, given.nu, given.lengths, given.angles), scaling,
                        given.spacing);
  });
}

void grid_rule(Plan& plan) {
  const std::size_t rank = plan.sizes.size();
  if (rank < 1 || rank > field_axes)
    fail(plan.function, "expected 1 to 3 dimensions of at most 2^48 cells, got size ", plan.sizes);
  const FieldArguments given(plan, rank);
  if (!given.angles.empty()) return turned_grid_rule(plan, given);
  const FieldAxes axes = axes_of(plan, given);
  Field field = field_of(given.model, given.nu, axes);
  require_stated_variance(plan, rank, axes, field.variance, 0.1, [&](const FieldAxes& other) {
    return field_of(given.model, given.nu, other).variance;
  });
  set_scaled_source(plan, [&](const FieldScaling& scaling) {
    field.scaling = scaling;
    return std::make_unique<GridSource>(field);
  });
}

void solenoidal_rule(Plan& plan) {
  const std::int64_t count = std::ssize(plan.sizes) - 1;
  if (count < 2 || count > field_axes || plan.sizes.back() != count) {
    fail(plan.function, "a solenoidal field has a last axis for its components, and so the size ",
         "[ny, nx, 2] or [nz, ny, nx, 3], got ", plan.sizes);
  }
  const FieldArguments given(plan, count);
  if (!given.angles.empty()) fail(plan.function, "a solenoidal field cannot have angles");
  if (plan.arguments[at::lognormal].to<bool>())
    fail(plan.function, "a solenoidal field cannot be lognormal");
  const auto* envelope = plan.arguments.find<Recipe>(at::deviation);
  if (envelope != nullptr && !envelope->sizes().empty() && envelope->sizes().back() != 1) {
    fail(plan.function, "a solenoidal field has one std for all components, so expected a last ",
         "axis of 1, got size ", envelope->sizes());
  }
  const FieldAxes axes = axes_of(plan, given);
  for (const FieldAxis& axis : std::span(axes).last(count)) {
    // A length and a spacing that are meant to be equal may have been rounded apart.
    if (axis.length >= 0.99 && axis.length <= 1e4) continue;
    fail(plan.function, "a solenoidal field needs a len_scale from 1 to 10000 cells along each ",
         "axis, got ", Scalar(axis.length),
         axis.length < 1 ? "; the grid cannot resolve its spectrum, so give a longer len_scale or "
                           "a finer spacing"
                         : "");
  }
  const auto field_with = [&](const FieldAxes& other) {
    auto field = solenoidal_field_of(given.model, given.nu, other, given.spacing);
    if (field) return *field;
    fail(plan.function, "no solenoidal field with len_scale ",
         plan.factory->parameters[at::len_scale].text_of(given.lengths),
         " has the same std in all components; ",
         count == 2 ? "in two dimensions the lengths must be equal"
                    : "1 / len_scale^2 along one axis may be the sum for the other two at most");
  };
  SolenoidalField field = field_with(axes);
  require_stated_variance(plan, count, axes, field.variance, 0.05,
                          [&](const FieldAxes& other) { return field_with(other).variance; });
  // A potential is greater than its differences.
  const double largest = largest_finite(plan.dtype);
  plan.source = solenoidal_source(
      std::move(field), checked_parameter(plan, at::mean, -largest / 2, largest / 2, plan.dtype),
      checked_parameter(plan, at::deviation, 0, largest / 1e12, plan.dtype));
}

void gaussian_field_rule(Plan& plan) {
  require_dtype(plan, plan.dtype == float32 || plan.dtype == float64, "float32 or float64");
  if (!plan.sizes.empty() && std::ranges::max(plan.sizes) > std::int64_t{1} << 48)
    fail(plan.function, "expected 1 to 3 dimensions of at most 2^48 cells, got size ", plan.sizes);
  const bool is_solenoidal = plan.arguments[at::solenoidal].to<bool>();
  if (const auto* points = plan.arguments.find<Recipe>(at::points)) {
    if (is_solenoidal) fail(plan.function, "a solenoidal field needs a grid, and has no points");
    return points_rule(plan, *points);
  }
  if (real_argument(plan, at::points) != 0)
    fail(plan.function, "expected points as an array of coordinates, got one number");
  is_solenoidal ? solenoidal_rule(plan) : grid_rule(plan);
}

constexpr std::string_view covariances[] = {"gaussian", "exponential", "matern"};

Parameter per_axis(std::string_view name, Parameter::Kind kind, Scalar fallback) {
  return {.name = name, .kind = kind, .fallback = fallback, .or_else = Parameter::Or::one_per_axis};
}

Parameter added(Parameter parameter) {
  parameter.omits_default = true;
  return parameter;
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
                      per_axis("spacing", Parameter::Kind::real, 1.0),
                      added({"solenoidal", Parameter::Kind::truth, false}),
                      added(per_axis("angles", Parameter::Kind::real, 0.0)),
                      added({.name = "points",
                             .kind = Parameter::Kind::real,
                             .fallback = 0.0,
                             .or_else = Parameter::Or::coordinates})},
       .rule = gaussian_field_rule,
       .default_dtype = dtype_of_inputs,
       .random = true},
  };
}

}  // namespace kindling::detail

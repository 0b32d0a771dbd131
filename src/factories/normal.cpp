// randn, normal, embedding, trunc_normal and log_normal.
// Their kernels are those of the generator's engine, in random/.

#include <cmath>
#include <numbers>

#include "core/error.hpp"
#include "factories/constant.hpp"
#include "factories/rules.hpp"
#include "factories/varying.hpp"

namespace kindling::detail {
namespace {

/// Normals, but for one row of zeros.
class PaddedSource final : public DrawSource {
 public:
  PaddedSource(const Distribution& distribution, std::int64_t row)
      : DrawSource(distribution), row_(row) {
    traits_.for_sampler = nullptr;
  }

  void fill(const Destination& to) const override {
    DrawSource::fill(to);
    Shape index = Shape::filled(to.offset.size(), 0);
    index[0] = row_ - to.offset[0];
    if (index[0] < 0 || index[0] >= to.memory.sizes[0]) return;
    Memory row{address_in(to.memory, index), to.memory.dtype, to.memory.sizes, to.memory.strides};
    row.sizes[0] = 1;
    fill_constant(to.exec_space, row, {});
  }
  void fill_rows(const RowDestination& to) const override {
    Source::fill_rows(to);  // NOLINT(bugprone-parent-virtual-call): the engine knows of no padding
  }

 private:
  std::int64_t row_;
};

Distribution normal_distribution(const Plan& plan, double mean, double deviation) {
  Distribution distribution = real_distribution(plan, Distribution::Kind::normal);
  const double largest = largest_finite(drawn_dtype(distribution.dtype));
  if (!(deviation >= 0 && deviation <= largest)) {
    fail(plan.function, "expected a finite std that is not negative, got ", Scalar(deviation));
  }
  if (!(std::abs(mean) <= largest))
    fail(plan.function, "expected a finite mean, got ", Scalar(mean));
  distribution.scale = is_complex(plan.dtype) ? deviation / std::numbers::sqrt2 : deviation;
  distribution.shift = mean;
  return distribution;
}

void draw_checked(Plan& plan, const Distribution& distribution) {
  plan.source = std::make_unique<DrawSource>(distribution);
  require_dtype_holds_draws(plan, distribution.exponentiated);
}

void randn_rule(Plan& plan) {
  plan.source = std::make_unique<DrawSource>(normal_distribution(plan, 0, 1));
}

void normal_rule(Plan& plan) {
  if (has_input(plan)) {
    require_dtype(plan, is_floating_point(plan.dtype), "a floating-point dtype");
    return scale_and_shift(plan, 0, Varying::Kind::normal, plan.dtype,
                           std::make_unique<DrawSource>(normal_distribution(plan, 0, 1)));
  }
  draw_normals(plan, real_argument(plan, 0), real_argument(plan, 1));
}

void embedding_rule(Plan& plan) {
  const std::int64_t rows = plan.sizes.empty() ? 0 : plan.sizes[0];
  const auto row = plan.arguments[2].to<std::int64_t>();
  if (row < -rows || row >= rows)
    fail(plan.function, "expected a padding_idx among the rows of size ", plan.sizes, ", got ",
         row);
  plan.source = std::make_unique<PaddedSource>(
      normal_distribution(plan, real_argument(plan, 0), real_argument(plan, 1)),
      row < 0 ? row + rows : row);
  require_dtype_holds_draws(plan);
}

void log_normal_rule(Plan& plan) {
  require_dtype(plan, is_floating_point(plan.dtype), "a floating-point dtype");
  if (has_input(plan)) {
    const DType working = drawn_dtype(plan.dtype);
    return scale_and_shift(plan, 0, Varying::Kind::log_normal, working,
                           std::make_unique<DrawSource>(Distribution{.dtype = working}));
  }
  Distribution distribution =
      normal_distribution(plan, real_argument(plan, 0), real_argument(plan, 1));
  if (distribution.scale == 0) fail(plan.function, "expected a std above 0, got 0");
  distribution.exponentiated = true;
  draw_checked(plan, distribution);
}

void trunc_normal_rule(Plan& plan) {
  require_dtype(plan, is_floating_point(plan.dtype), "a floating-point dtype");
  Distribution distribution =
      normal_distribution(plan, real_argument(plan, 0), real_argument(plan, 1));
  const double a = real_argument(plan, 2);
  const double b = real_argument(plan, 3);
  if (distribution.scale == 0) fail(plan.function, "expected a std above 0, got 0");
  if (!(a < b)) fail(plan.function, "expected a < b, got ", Scalar(a), " and ", Scalar(b));
  distribution.lowest = round_toward(distribution.dtype, a, Direction::up);
  distribution.highest = round_toward(distribution.dtype, b, Direction::down);
  if (distribution.lowest > distribution.highest || distribution.lowest < a ||
      distribution.highest > b) {
    fail(plan.function, distribution.dtype, " has no value in [", Scalar(a), ", ", Scalar(b), ']');
  }
  distribution.truncation = choose_truncation(distribution.shift, distribution.scale, a, b);
  draw_checked(plan, distribution);
}

}  // namespace

void draw_normals(Plan& plan, double mean, double deviation) {
  draw_checked(plan, normal_distribution(plan, mean, deviation));
}

std::vector<Factory> normal_factories() {
  const Parameter mean{"mean", Parameter::Kind::real, 0.0};
  const Parameter deviation{"std", Parameter::Kind::real, 1.0};
  return {
      {.name = "randn",
       .summary = "Standard normals",
       .rule = randn_rule,
       .random = true,
       .has_like = true},
      {.name = "normal",
       .summary = "Normals",
       .parameters = {Parameter::or_tensor("mean", 0.0), Parameter::or_tensor("std", 1.0)},
       .rule = normal_rule,
       .default_dtype = dtype_of_inputs,
       .random = true},
      {.name = "embedding",
       .summary = "Normals, but for a row of zeros",
       .parameters = {mean, deviation, {"padding_idx", Parameter::Kind::integer}},
       .rule = embedding_rule,
       .random = true},
      {.name = "trunc_normal",
       .summary = "Normals restricted to [a, b]",
       .parameters =
           {mean, deviation, {"a", Parameter::Kind::real, -2.0}, {"b", Parameter::Kind::real, 2.0}},
       .rule = trunc_normal_rule,
       .random = true},
      {.name = "log_normal",
       .summary = "e to the power of normals",
       .parameters = {Parameter::or_tensor("mean", 1.0), Parameter::or_tensor("std", 2.0)},
       .rule = log_normal_rule,
       .default_dtype = dtype_of_inputs,
       .random = true},
  };
}

}  // namespace kindling::detail

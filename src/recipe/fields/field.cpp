// A covariance model as a mixture of Gaussians. docs/fields.md specifies it.

#include "recipe/fields/field.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>

namespace kindling::detail {
namespace {

using scalar::exact_exp;

/// A covariance of weight * exp(-r^2 / (2 width)^2), with r in correlation lengths.
struct Gaussian {
  double width;
  double weight;
};

/// Matern's is an integral of Gaussians over a gamma distribution, here taken at widths in
/// geometric steps. Widest first.
std::deque<Gaussian> matern_terms(double nu, double scale) {
  const double step = scalar::ln2 * (nu <= 0.5 ? 2 : nu <= 1.5 ? 1.5 : nu <= 5 ? 1 : 0.5);
  std::deque<Gaussian> terms;
  for (int j = 12; j >= -120; --j)
    terms.push_back(
        {scale * exact_exp(j * step / 2), exact_exp(nu * (j * step - exact_exp(j * step) + 1))});
  return terms;
}

/// Drops the terms at both ends that hardly count: for the variance or, if they are narrow, for the
/// variogram at one cell of the longest axis.
void trim(std::deque<Gaussian>& terms, double longest) {
  const auto roughness = [&](const Gaussian& term) {
    const double width = term.width * longest;
    return term.weight / (1 + 4 * (width * width));
  };
  double all_weight = 0;
  double all_roughness = 0;
  for (const Gaussian& term : terms) {
    all_weight += term.weight;
    all_roughness += roughness(term);
  }
  for (double weight = 0; (weight += terms.front().weight) <= 0.001 * all_weight;)
    terms.pop_front();
  for (double weight = 0, rough = 0; (weight += terms.back().weight) <= 0.001 * all_weight &&
                                     (rough += roughness(terms.back())) <= 0.01 * all_roughness;)
    terms.pop_back();
}

std::deque<Gaussian> terms_of(Covariance model, double nu, double longest) {
  if (model == Covariance::gaussian) return {{std::numbers::inv_sqrtpi, 1}};
  if (model == Covariance::matern && nu > 20) return {{1, 1}};
  auto terms = model == Covariance::matern ? matern_terms(nu, 1)
                                           : matern_terms(0.5, std::numbers::sqrt2 / 2);
  trim(terms, longest);
  // Those that are white along every axis are one.
  while (terms.size() > 1 && terms.end()[-2].width * longest < narrowest_kernel) {
    terms.end()[-2].weight += terms.back().weight;
    terms.pop_back();
  }
  return terms;
}

/// The sum of a unit covariance over the images of a cell.
double variance_with_images(double width, std::int64_t period) {
  if (period == 0) return 1;
  const double apart = static_cast<double>(period) / (2 * width);
  if (apart < 0.5) return 1 / (std::numbers::inv_sqrtpi * apart);
  double sum = 1;
  for (int image = 1; image < 12; ++image) sum += 2 * exact_exp(-(image * apart) * (image * apart));
  return sum;
}

}  // namespace

Field field_of(Covariance model, double nu, const std::array<FieldAxis, field_axes>& axes) {
  const auto terms = terms_of(model, nu, std::ranges::max(axes, {}, &FieldAxis::length).length);
  double all_weight = 0;
  for (const Gaussian& term : terms) all_weight += term.weight;
  Field field{.parts = {}, .variance = 0};
  for (const Gaussian& term : terms) {
    double variance = term.weight / all_weight;
    FieldPart& part = field.parts.emplace_back(FieldPart{std::sqrt(variance), {}});
    for (int a = 0; a < field_axes; ++a) {
      part.axes[a] = axis_filter(term.width * axes[a].length, axes[a].period);
      variance *= variance_with_images(term.width * axes[a].length, axes[a].period);
    }
    field.variance += variance;
  }
  return field;
}

}  // namespace kindling::detail

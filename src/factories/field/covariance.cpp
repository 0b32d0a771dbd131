// Turns a covariance model into a mixture of Gaussians, and each of those into a filter for each
// axis.

#include <algorithm>
#include <cmath>
#include <deque>
#include <numbers>

#include "factories/field/field.hpp"

namespace kindling::detail {
namespace {

using scalar::exact_exp;

/// Gives cos(pi * sixty_fourths / 64).
double cosine_of(int sixty_fourths) {
  const int angle = sixty_fourths % 128;
  double point[2];
  scalar::on_half_circle((32 - std::min(angle, 128 - angle)) / 64.0, point);
  return point[1];
}

/// A sampled kernel this narrow would alias. So its taps are those whose spectrum is the root of
/// the sampled covariance's.
AxisFilter on_the_grid(double width, std::int64_t period) {
  AxisFilter filter{.taps = 7, .before = 3, .shape = {}, .period = period};
  double covariance[13] = {};
  for (int lag = 1; lag <= 12; ++lag)
    covariance[lag] = exact_exp(-(lag * lag) / (4 * (width * width)));
  for (int frequency = 1; frequency < 64; frequency += 2) {
    double spectrum = 1;
    for (int lag = 1; lag <= 12; ++lag)
      spectrum += 2 * covariance[lag] * cosine_of(lag * frequency);
    for (int k = 0; k < filter.taps; ++k)
      filter.shape[k] += std::sqrt(spectrum) * cosine_of(std::abs(k - 3) * frequency);
  }
  double squares = 0;
  for (const double tap : filter.shape) squares += tap * tap;
  for (double& tap : filter.shape) tap /= std::sqrt(squares);
  return filter;
}

}  // namespace

AxisFilter axis_filter(double width, std::int64_t period) {
  if (width < narrowest_kernel) return {};
  if (width < 1) return on_the_grid(width, period);
  const auto cells = static_cast<double>(period);
  if (period > 0 && cells <= width) {
    // Its images add up to a constant: 2 sqrt(pi) width / period is their variance.
    return {.pitch = cells, .shape = {std::sqrt(0x1.c5bf891b4ef6bp1 * width / cells)}, .period = 1};
  }
  const double points = std::ceil(cells / width);
  const double pitch = period > 0 ? cells / points : width;
  const double step = pitch / width;
  const auto reach = static_cast<int>(std::ceil(4 / step));
  AxisFilter filter{2 * reach,   reach - 1, pitch,
                    step * step, {},        static_cast<std::int64_t>(points)};
  for (int k = 0; k < filter.taps; ++k)
    filter.shape[k] = exact_exp(-0.5 * filter.bend * ((k - filter.before) * (k - filter.before)));
  return filter;
}

namespace {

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
  // Terms that are white noise along every axis are merged into one.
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

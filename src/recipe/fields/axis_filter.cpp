// Chooses an axis' lattice and taps.

#include "recipe/fields/axis_filter.hpp"

#include <cmath>

namespace kindling::detail {
namespace {

using scalar::exact_exp;

/// Of pi * sixty_fourths / 64.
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

}  // namespace kindling::detail

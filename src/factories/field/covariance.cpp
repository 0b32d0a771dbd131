// Turns a covariance model into a mixture of Gaussians, and each of those into a filter for each
// axis.

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <deque>
#include <numbers>
#include <tuple>

#include "factories/field/field.hpp"

namespace kindling::detail {
namespace {

using scalar::exact_exp;

/// Below this width, in cells, a kernel leaves its noise white.
constexpr double narrowest_kernel = 0.2;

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

/// A sampled Gaussian, on a lattice whose pitch is `step` of its widths.
AxisFilter on_a_lattice(double pitch, double step, int taps, std::int64_t period) {
  AxisFilter filter{taps, taps / 2 - 1, pitch, step * step, {}, period};
  for (int k = 0; k < filter.taps; ++k)
    filter.shape[k] = exact_exp(-0.5 * filter.bend * ((k - filter.before) * (k - filter.before)));
  return filter;
}

/// Along one axis.
struct GaussianKernel {
  /// In cells.
  double width;
  /// The greatest pitch of its lattice, which must be near the width.
  double pitch = width;
  /// It is cut off this many widths from its middle.
  double reach = 4;
};

/// `period` is the size of a periodic axis, or 0.
AxisFilter axis_filter(const GaussianKernel& kernel, std::int64_t period) {
  const double width = kernel.width;
  if (width < narrowest_kernel) return {};
  if (kernel.pitch < 1) return on_the_grid(width, period);
  const auto cells = static_cast<double>(period);
  if (period > 0 && cells <= kernel.pitch) {
    // Its images add up to a constant: 2 sqrt(pi) width / period is their variance.
    return {.pitch = cells, .shape = {std::sqrt(0x1.c5bf891b4ef6bp1 * width / cells)}, .period = 1};
  }
  const double points = std::ceil(cells / kernel.pitch);
  const double pitch = period > 0 ? cells / points : kernel.pitch;
  const double step = pitch / width;
  const int taps =
      std::min(2 * static_cast<int>(std::ceil(kernel.reach / step)), AxisFilter::most_taps);
  return on_a_lattice(pitch, step, taps, static_cast<std::int64_t>(points));
}

/// A covariance of weight * exp(-r^2 / (2 width)^2), with r in correlation lengths.
struct Gaussian {
  double width;
  double weight;
};

/// How finely a model is cut into Gaussians, and how many of them are left out.
struct Mixing {
  /// In cells. It is 0 where there is no grid.
  double length = 0;
  /// Terms narrower than this many cells are white noise, and are merged.
  double white_below = narrowest_kernel;
  /// The steps are those of a model that is smoother by this much.
  double smoother_by = 0;
  /// The shares of the variance that may be dropped at each end.
  double widest = 0.001;
  double narrowest = 0.001;
};

/// Matern's is an integral of Gaussians over a gamma distribution, here taken at widths in
/// geometric steps. Widest first.
std::deque<Gaussian> matern_terms(double nu, double scale, const Mixing& mixing) {
  const double smoothness = nu + mixing.smoother_by;
  const double step = scalar::ln2 * (smoothness <= 0.5   ? 2
                                     : smoothness <= 1.5 ? 1.5
                                     : smoothness <= 5   ? 1
                                                         : 0.5);
  std::deque<Gaussian> terms;
  for (int j = 12; j >= -120; --j)
    terms.push_back(
        {scale * exact_exp(j * step / 2), exact_exp(nu * (j * step - exact_exp(j * step) + 1))});
  return terms;
}

/// Drops the terms at both ends that hardly count: for the variance or, if they are narrow, for the
/// variogram at one cell.
void trim(std::deque<Gaussian>& terms, const Mixing& mixing) {
  const auto roughness = [&](const Gaussian& term) {
    const double width = term.width * mixing.length;
    return term.weight / (1 + 4 * (width * width));
  };
  double all_weight = 0;
  double all_roughness = 0;
  for (const Gaussian& term : terms) {
    all_weight += term.weight;
    all_roughness += roughness(term);
  }
  for (double weight = 0; (weight += terms.front().weight) <= mixing.widest * all_weight;)
    terms.pop_front();
  for (double weight = 0, rough = 0;
       (weight += terms.back().weight) <= mixing.narrowest * all_weight &&
       (rough += roughness(terms.back())) <= 0.01 * all_roughness;)
    terms.pop_back();
}

/// Their weights add up to 1.
std::deque<Gaussian> terms_of(Covariance model, double nu, const Mixing& mixing) {
  if (model == Covariance::gaussian) return {{std::numbers::inv_sqrtpi, 1}};
  if (model == Covariance::matern && nu > 20) return {{1, 1}};
  auto terms = model == Covariance::matern ? matern_terms(nu, 1, mixing)
                                           : matern_terms(0.5, std::numbers::sqrt2 / 2, mixing);
  trim(terms, mixing);
  while (mixing.length > 0 && terms.size() > 1 &&
         terms.end()[-2].width * mixing.length < mixing.white_below) {
    terms.end()[-2].weight += terms.back().weight;
    terms.pop_back();
  }
  double all_weight = 0;
  for (const Gaussian& term : terms) all_weight += term.weight;
  for (Gaussian& term : terms) term.weight /= all_weight;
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

/// The variance of the difference between two neighbouring cells, of a unit covariance.
double variance_of_difference(double width) {
  return 2 - 2 * exact_exp(-1 / (4 * (width * width)));
}

/// The inverse of that.
double width_for_difference(double variance) {
  return variance < 2 ? 1 / (2 * std::sqrt(-scalar::exact_log(1 - variance / 2))) : 0;
}

/// The factor by which the images of a periodic axis change that variance.
double difference_with_images(double width, std::int64_t period) {
  if (period == 0 || width < narrowest_kernel) return 1;
  if (static_cast<double>(period) <= width) return 0;
  const auto covariance = [&](std::int64_t cells) {
    const double apart = static_cast<double>(cells) / (2 * width);
    return exact_exp(-(apart * apart));
  };
  double sum = 0;
  for (int image = -12; image <= 12; ++image)
    sum += 2 * (covariance(image * period) - covariance(image * period + 1));
  return sum / variance_of_difference(width);
}

/// The last term is white noise, whose curl has more energy at low wavenumbers than the terms that
/// it stands for. What it adds to the others' spectrum at one radian a cell, beyond 6%, is taken
/// from a term that peaks near there. That variance goes to the white noise, and so to high
/// wavenumbers. `ratios` are the axes' lengths over the shortest.
void offset_white_noise(std::deque<Gaussian>& terms, double shortest,
                        std::span<const double> ratios) {
  const auto energy_of = [&](const Gaussian& term) {
    const double width = term.width * shortest;
    double energy = width * width * exact_exp(-(width * width));
    for (std::size_t c = 0; c < ratios.size(); ++c) energy *= width;
    return energy;
  };
  double white = 0.25;
  for (const double ratio : ratios) white *= std::sqrt(0.25 - 1 / (6 * (ratio * ratio)));
  double others = 0;
  Gaussian* giver = &terms.front();
  for (Gaussian& term : std::ranges::subrange(terms.begin(), terms.end() - 1)) {
    others += term.weight * energy_of(term);
    if (term.width * shortest >= 0.8) giver = &term;
  }
  const double excess = terms.back().weight * white - 0.06 * others;
  if (excess <= 0) return;
  const double moved = excess / (energy_of(*giver) - white);
  giver->weight -= moved;
  terms.back().weight += moved;
}

}  // namespace

Field field_of(Covariance model, double nu, const FieldAxes& axes) {
  // A length that has rounded to 0 is still one on a grid.
  const double longest = std::max(std::ranges::max(axes, {}, &FieldAxis::length).length, DBL_MIN);
  Field field{.parts = {}, .variance = 0};
  for (const Gaussian& term : terms_of(model, nu, {.length = longest})) {
    double variance = term.weight;
    FieldPart& part = field.parts.emplace_back(FieldPart{std::sqrt(variance), {}});
    for (int a = 0; a < field_axes; ++a) {
      part.axes[a] = axis_filter({term.width * axes[a].length}, axes[a].period);
      variance *= variance_with_images(term.width * axes[a].length, axes[a].period);
    }
    field.variance += variance;
  }
  return field;
}

// The curl of a potential of Gaussian covariance has the same Gaussian for its longitudinal
// correlation, so the model's terms carry over. Each is scaled by the variance of its differences,
// which gives the deviation. A difference smooths, so each is also made narrower by as much, which
// gives the spectrum.
std::optional<SolenoidalField> solenoidal_field_of(Covariance model, double nu,
                                                   const FieldAxes& axes,
                                                   std::span<const double> spacing) {
  // A difference magnifies the step at a kernel's end by the kernel's width.
  constexpr double reach = 5.5;
  const int count = static_cast<int>(spacing.size());
  const auto axis_of = [&](int component) { return axes[field_axes - 1 - component % 3]; };
  const double shortest =
      std::ranges::min(std::span(axes).last(count), {}, &FieldAxis::length).length;
  SolenoidalField field{count};
  double ratios[3] = {1, 1, 1};
  for (int c = 0; c < count; ++c) {
    field.factors[c] = spacing[count - 1 - c] / std::ranges::max(spacing);
    field.is_periodic[c] = axis_of(c).period > 0;
    ratios[c] = axis_of(c).length / shortest;
  }

  // The potentials' variances that give each component a variance of 1.
  double wanted[3] = {};
  for (int c = 0; c < count; ++c) {
    const double root = ratios[(c + 1) % 3] * ratios[(c + 2) % 3] / field.factors[c];
    wanted[c] = root * root;
  }
  double shares[3] = {0, 0, wanted[0]};
  for (int c = 0; c < 3 && count == 3; ++c)
    shares[c] =
        (wanted[(c + 1) % 3] + wanted[(c + 2) % 3] - wanted[c]) / (2 * (ratios[c] * ratios[c]));
  if (count == 3 ? std::ranges::min(shares) < 0 : std::abs(wanted[0] / wanted[1] - 1) > 1e-6)
    return std::nullopt;

  // The narrowing is subtracted from a width's square. A divisor of 8 would make a wide term's
  // spectrum right to second order, and 7.5 also suits lengths near one cell.
  double coarseness = 0;
  for (int c = 0; c < count; ++c) coarseness += 1 / (ratios[c] * ratios[c]);
  const double narrowing = (1 - coarseness / (count + 2)) / 7.5;
  const double white_below = std::sqrt(narrowest_kernel * narrowest_kernel + narrowing);

  // Terms with next to no variance still make the ends of the spectrum.
  auto terms = terms_of(model, nu,
                        {.length = shortest,
                         .white_below = white_below,
                         .smoother_by = 1,
                         .widest = 1e-5,
                         .narrowest = 1e-10});
  if (terms.back().width * shortest < white_below)
    offset_white_noise(terms, shortest, std::span(ratios, count));

  double variances[3] = {};
  for (const Gaussian& term : terms) {
    const double cells = term.width * shortest;
    const double narrowed = cells < white_below ? 0 : std::sqrt(cells * cells - narrowing);
    const double difference = narrowed == 0 ? 2 : variance_of_difference(narrowed);
    FieldPart part{};
    double widths[3] = {};
    for (int c = 0; c < count; ++c) {
      // Along finer axes a term is widened, so that its differences keep the ratios of the lengths.
      widths[c] =
          ratios[c] == 1 ? narrowed : width_for_difference(difference / (ratios[c] * ratios[c]));
      // The lattice follows the model's width, so that a finer grid has the same noise in place.
      const double pitch = cells < 1 ? widths[c] : term.width * axis_of(c).length;
      part.axes[field_axes - 1 - c] = axis_filter({widths[c], pitch, reach}, axis_of(c).period);
    }
    for (int p = count == 3 ? 0 : 2; p < 3; ++p) {
      part.amplitude = std::sqrt(term.weight * shares[p] / difference);
      field.potentials[p].parts.push_back(part);
      for (const int c : {(p + 1) % 3, (p + 2) % 3}) {
        const int across = 3 - p - c;
        const double scale = field.factors[c] / ratios[across];
        variances[c] += term.weight * shares[p] * (scale * scale) *
                        difference_with_images(widths[across], axis_of(across).period) *
                        variance_with_images(widths[c], axis_of(c).period) *
                        variance_with_images(widths[p], axis_of(p).period);
      }
    }
  }
  field.variance = std::ranges::max(std::span(variances, count), {},
                                    [](double variance) { return std::abs(variance - 1); });
  return field;
}

namespace {

/// Turns two of the frame's axes. The standard library's sine is not the same everywhere.
void turn(PointField::Frame& frame, int first, int second, double angle) {
  const double half_turns = std::nearbyint(angle / std::numbers::pi);
  double point[2];
  scalar::on_half_circle(angle / std::numbers::pi - half_turns, point);
  const double sign = std::fmod(half_turns, 2) == 0 ? 1 : -1;
  const auto [cosine, sine] = std::pair(sign * point[0], sign * point[1]);
  const int leading = field_axes - frame.coordinates;
  for (int c = 0; c < frame.coordinates; ++c) {
    double& one = frame.matrix[leading + first][c];
    double& other = frame.matrix[leading + second][c];
    std::tie(one, other) = std::pair(cosine * one + sine * other, cosine * other - sine * one);
  }
}

}  // namespace

PointField point_field_of(Covariance model, double nu, std::span<const double> lengths,
                          std::span<const double> angles) {
  // A point cannot share its noise with its neighbours, so this lattice is as coarse as an error of
  // 1% in the covariance allows.
  constexpr double step = 1.2;
  const int count = static_cast<int>(lengths.size());
  const int leading = field_axes - count;
  PointField field{{count}};
  for (int c = 0; c < count; ++c) field.frame.matrix[leading + c][c] = 1;
  if (angles.size() == 3) {
    turn(field.frame, 1, 2, angles[2]);
    turn(field.frame, 0, 2, -angles[1]);
  }
  if (!angles.empty()) turn(field.frame, 0, 1, angles[0]);
  for (int a = leading; a < field_axes; ++a) {
    for (double& element : field.frame.matrix[a]) element /= lengths[a - leading];
  }
  for (const Gaussian& term : terms_of(model, nu, {.narrowest = 0.0025})) {
    FieldPart& part = field.parts.emplace_back(FieldPart{std::sqrt(term.weight), {}});
    for (int a = leading; a < field_axes; ++a)
      part.axes[a] = on_a_lattice(step * term.width, step, PointField::taps, 0);
  }
  return field;
}

}  // namespace kindling::detail

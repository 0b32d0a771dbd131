// Distributions as plain data for a kernel, and the share of each that falls into a range.

#pragma once

#include <cstdint>
#include <kindling/core/dtype.hpp>
#include <kindling/core/float16.hpp>
#include <string_view>

namespace kindling::detail {

/// How to draw again for a normal that fell outside [a, b], by Robert's rejection method (1995).
/// A proposal is a distance d >= 0 from `origin`, in standard deviations.
struct Truncation {
  enum class Proposal : std::uint8_t { none, normal, uniform, exponential };
  Proposal proposal = Proposal::none;
  double a = 0;
  double b = 0;
  double origin = 0;      ///< The bound nearer to the mean.
  double step = 0;        ///< The deviation, signed to lead from `origin` into the interval.
  double start = 0;       ///< `origin` in standard deviations along that direction.
  double width = 0;       ///< b - a in standard deviations.
  double mean_reach = 0;  ///< Of the exponential proposal.

  KINDLING_HOST_DEVICE bool accepts(double value) const { return value >= a && value <= b; }
};

struct Distribution {
  enum class Kind : std::uint8_t { normal, uniform, integer, bernoulli };
  Kind kind = Kind::normal;
  /// The dtype of one real value. A complex tensor draws two for each element.
  DType dtype = float32;
  /// normal, uniform: the value is fma(standard, scale, shift).
  double scale = 1;
  double shift = 0;
  /// uniform, truncated normal: the least and greatest value that the dtype may take.
  double lowest = 0;
  double highest = 0;
  /// uniform: the bound that is never reached.
  double high = 0;
  /// integer: values are low + [0, range). bernoulli: 53 random bits below `range` give 1.
  std::uint64_t low = 0;
  std::uint64_t range = 0;
  /// bernoulli: the probability as it was given.
  double chance = 0;
  /// uniform: whether it is to be compared with a tensor of probabilities, for which PyTorch's CUDA
  /// kernel assigns the values differently.
  bool against_chances = false;
  /// normal: whether the value is e to that power.
  bool exponentiated = false;
  Truncation truncation{};

  /// The name of its factory, for the labels of kernels.
  std::string_view name() const;
  /// integer: whether one word is enough for a value.
  constexpr bool is_narrow() const { return range <= 0x100000000; }
  KINDLING_HOST_DEVICE constexpr bool truncated() const {
    return truncation.proposal != Truncation::Proposal::none;
  }
  /// Whether a value needs more than its transform.
  KINDLING_HOST_DEVICE constexpr bool needs_finishing() const {
    return truncated() || exponentiated;
  }
};

/// The rejection method for a normal of this mean and deviation, with a < b.
Truncation choose_truncation(double mean, double deviation, double a, double b);

/// [from, to), or [from, to] if it is the last.
struct Bin {
  double from;
  double to;
  bool is_last;
};

double mass_in(const Bin& bin, const Distribution& distribution);
/// The share of `count` equally likely integers, from `low` on, that falls into the bin.
double integer_mass_in(const Bin& bin, double low, double count);

}  // namespace kindling::detail

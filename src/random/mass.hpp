// How much of a distribution falls into a bin of a histogram.

#pragma once

#include "random/distribution.hpp"

namespace kindling::detail {

/// [from, to), or [from, to] if it is the last.
struct Bin {
  double from;
  double to;
  bool is_last;
};

double mass_in(const Bin& bin, const Distribution& distribution);
double exponential_mass_in(const Bin& bin, double rate);
double poisson_mass_in(const Bin& bin, double rate);
/// Of `count` equally likely integers from `low` on.
double integer_mass_in(const Bin& bin, double low, double count);

}  // namespace kindling::detail

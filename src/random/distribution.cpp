// Chooses how a truncated normal is drawn again.

#include "random/distribution.hpp"

#include <cmath>

namespace kindling::detail {

Truncation choose_truncation(double mean, double deviation, double a, double b) {
  const bool downward = b < mean;
  Truncation truncation{.a = a, .b = b};
  truncation.origin = downward ? b : a;
  truncation.step = downward ? -deviation : deviation;
  truncation.start = (truncation.origin - mean) / truncation.step;
  truncation.width = (b - a) / deviation;
  // Each choice accepts at least a third of its proposals.
  if (truncation.start < 0) {
    truncation.proposal =
        truncation.width > 2.5 ? Truncation::Proposal::normal : Truncation::Proposal::uniform;
    return truncation;
  }
  const double root = truncation.start > 1e150 ? truncation.start
                                               : std::sqrt(truncation.start * truncation.start + 4);
  truncation.mean_reach = 2 / (truncation.start + root);
  truncation.proposal = truncation.width < truncation.mean_reach
                            ? Truncation::Proposal::uniform
                            : Truncation::Proposal::exponential;
  return truncation;
}

}  // namespace kindling::detail

// Refusing a call whose values its dtype cannot hold.

#pragma once

#include "recipe/plan.hpp"

namespace kindling::detail {

struct ValueRange {
  double least;
  double greatest;
};

/// The finite values of a floating-point dtype, or only the positive ones.
ValueRange range_of(DType dtype, bool positive = false);

/// For a plan whose source has a distribution. Throws if the chance is above one in a hundred that
/// some element is infinite or, where all should be `positive`, zero.
void require_dtype_holds_draws(const Plan& plan, bool positive = false);

/// For a plan whose values are known: throws unless its dtype holds this one.
void require_dtype_holds(const Plan& plan, double value);

}  // namespace kindling::detail

// Evenly spaced values with vectors, on the host.

#pragma once

#include "fill/steps.hpp"

namespace kindling::detail {

void fill_steps_in_runs(const IntegerSteps& steps, const Destination& to);

/// Whether the values are real and none is NaN, and a double holds each element's number.
bool has_runs(const RealSteps& steps, const Arrangement& tensor);
void fill_steps_in_runs(const RealSteps& steps, const Destination& to);

}  // namespace kindling::detail

// The sources of values, from which a factory's rule chooses.

#pragma once

#include <memory>

#include "fill/steps.hpp"
#include "random/distribution.hpp"
#include "recipe/source.hpp"

namespace kindling::detail {

std::unique_ptr<Source> constant_source(const Constant& constant);
std::unique_ptr<Source> steps_source(const IntegerSteps& steps);
std::unique_ptr<Source> steps_source(const RealSteps& steps);
std::unique_ptr<Source> steps_source(const BoundedSteps& steps);
/// Ones on a matrix' diagonal, and zeros elsewhere.
std::unique_ptr<Source> identity_source();
/// Independent values of a distribution.
std::unique_ptr<Source> draw_source(const Distribution& distribution);
/// 0 to size - 1 in a random order.
std::unique_ptr<Source> permutation_source(std::int64_t size);

}  // namespace kindling::detail

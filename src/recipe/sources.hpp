// The sources of values, from which a factory's rule chooses.

#pragma once

#include <memory>

#include "fill/steps.hpp"
#include "random/distribution.hpp"
#include "recipe/fields/field.hpp"
#include "recipe/source.hpp"
#include "recipe/varying.hpp"

namespace kindling::detail {

std::unique_ptr<Source> constant_source(const Constant& constant);
std::unique_ptr<Source> steps_source(const IntegerSteps& steps);
std::unique_ptr<Source> steps_source(const RealSteps& steps);
std::unique_ptr<Source> steps_source(const BoundedSteps& steps);
/// A positive base to the powers of real steps.
std::unique_ptr<Source> powers_source(double base, const RealSteps& exponents);
/// Ones on a matrix' diagonal, and zeros elsewhere.
std::unique_ptr<Source> identity_source();
/// Independent values of a distribution.
std::unique_ptr<Source> draw_source(const Distribution& distribution);
/// The same, but for a row of zeros.
std::unique_ptr<Source> padded_source(const Distribution& distribution, std::int64_t row);
/// 0 to size - 1 in a random order.
std::unique_ptr<Source> permutation_source(std::int64_t size);
/// No value is below `least`.
std::unique_ptr<Source> exponential_source(double rate, double least);
std::unique_ptr<Source> poisson_source(double rate);
std::unique_ptr<Source> field_source(const Field& field);
/// A distribution whose parameters are other recipes. `standard` gives its values for a mean of 0
/// and a deviation of 1, if it is a normal one.
std::unique_ptr<Source> varying_source(const Varying& varying,
                                       std::unique_ptr<Source> standard = {});

}  // namespace kindling::detail

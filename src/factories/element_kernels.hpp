#pragma once

// Kernels in which each element follows from its own index, on any execution space.

#include "factories/plan.hpp"
#include "random/destination.hpp"

namespace kindling::detail {

void fill_constant(Executor executor, const Memory& memory, RawElement value);
void fill_steps(const IntegerSteps& steps, const Destination& destination);
void fill_steps(const RealSteps& steps, const Destination& destination);
void fill_permutation(const Permutation& permutation, const Destination& destination);

/// `chances` is float64.
bool all_are_probabilities(const Tensor& chances);
/// result = uniforms < chances, as 1 or 0.
void mark_where_below(const Tensor& uniforms, const Tensor& chances, const Tensor& result);

}  // namespace kindling::detail

// Filling memory with evenly spaced values.

#pragma once

#include "fill/rows.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {

/// start + step * i, wrapping.
struct IntegerSteps {
  std::int64_t start;
  std::int64_t step;
};

/// start + step * i below `turning_point`, and end - step * (last - i) from it on.
struct RealSteps {
  ComplexParts<double> start;
  ComplexParts<double> step;
  ComplexParts<double> end{};
  std::int64_t turning_point = INT64_MAX;
  std::int64_t last = 0;
};

/// Real steps, truncated and kept within integers that a double may not hold.
struct BoundedSteps {
  RealSteps steps;
  std::int64_t lowest;
  std::int64_t highest;
};

void fill_steps(const BoundedSteps& steps, const Destination& to);
void fill_steps(const IntegerSteps& steps, const Destination& to);
void fill_steps(const RealSteps& steps, const Destination& to);

void fill_steps(const BoundedSteps& steps, const RowDestination& to);
void fill_steps(const IntegerSteps& steps, const RowDestination& to);
void fill_steps(const RealSteps& steps, const RowDestination& to);

}  // namespace kindling::detail

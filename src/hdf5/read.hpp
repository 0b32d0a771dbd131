// Reading part of a dataset into a tensor that exists.

#pragma once

#include <kindling/core/tensor.hpp>

#include "hdf5/dataset.hpp"

namespace kindling::detail {

/// Reads the box at `offset`, which lies inside the dataset and has the sizes of `into`.
void read_inside(const Dataset& dataset, const Tensor& into, const Shape& offset);

}  // namespace kindling::detail

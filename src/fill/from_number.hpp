// For kernel files: filling memory where each element follows from its own number.

#pragma once

#include "fill/each_element.hpp"
#include "fill/traversal.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {

template <class Formula>
struct SetFromNumber {
  Formula formula;
  void* data;
  DType dtype;
  std::int64_t first;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    store_as(dtype, data, at[0], formula(first + at[1]));
  }
};

/// Stores formula(number), converted to the dtype.
template <class Formula>
void fill_from_number(const Formula& formula, const Traversal& to) {
  static const std::string label = "kindling::fill_from_number";
  // Walked in memory order instead of by number, so that stores are consecutive.
  Shape sizes;
  Shape strides[2];
  for (int d = 0; d < to.walk.rank; ++d) {
    sizes.push_back(to.walk.axes[d].size);
    strides[0].push_back(to.walk.axes[d].stride[Traversal::in_memory]);
    strides[1].push_back(to.walk.axes[d].stride[Traversal::in_numbers]);
  }
  for_each_element(to.executor, label, Walk<2>(sizes, {&strides[0], &strides[1]}),
                   SetFromNumber<Formula>{formula, to.data, to.dtype, to.first});
}

}  // namespace kindling::detail

// For kernel files: filling memory where each element follows from its own number.

#pragma once

#include <utility>

#include "fill/each_element.hpp"
#include "fill/rows.hpp"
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

template <class Formula>
struct SetFromRowNumber {
  Formula formula;
  void* data;
  DType dtype;
  RowIds ids;
  std::int64_t rows;
  std::int64_t row_in_numbers;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    const std::int64_t id = ids[at[2]];
    if (id >= 0 && id < rows) store_as(dtype, data, at[0], formula(id * row_in_numbers + at[1]));
  }
};

/// The same for rows. One whose id is out of range is left as it is.
template <class Formula>
void fill_from_number(const Formula& formula, const RowDestination& to,
                      Numbering numbering = Numbering::row_major) {
  static const std::string label = "kindling::fill_rows";
  Shape in_row = number_strides(to.whole, numbering);
  const std::int64_t row_in_numbers = std::exchange(in_row[0], 0);
  Shape in_ids = Shape::filled(in_row.size(), 0);
  in_ids[0] = 1;
  for_each_element(to.executor, label,
                   Walk<3>(to.memory.sizes, {&to.memory.strides, &in_row, &in_ids}),
                   SetFromRowNumber<Formula>{formula, to.memory.data, to.whole.dtype, to.ids,
                                             to.whole.sizes[0], row_in_numbers});
}

}  // namespace kindling::detail

// The portable way to visit strided memory: a Kokkos kernel with an item for each element.

#pragma once

#include <utility>

#include "backend/launch.hpp"
#include "loops/rows.hpp"

namespace kindling::detail {

template <int N, class Body>
struct ElementKernel {
  Body body;
  Indexer<N> elements;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const { body(elements.offsets(item).of); }
};

/// Calls body(offsets) for each element. Neighbouring items are neighbours in the first array.
template <int N, class Body>
void for_each_element(const Label& label, ExecSpace exec_space, const LoopNest<N>& nest,
                      const Body& body) {
  const std::int64_t count = nest.count();
  if (count == 0) return;
  parallel_for(label, {exec_space, count, std::min(count, INT64_MAX / 32) * 4 * N},
               ElementKernel<N, Body>{body, Indexer<N>(nest)});
}

template <class Formula>
struct SetFromNumber {
  Formula formula;
  DTypeView out;
  std::int64_t first;

  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    out.store(at[0], formula(first + at[1]));
  }
};

/// Gives each element the value formula(number), its number being its place in the whole tensor.
template <class Formula>
void fill_from_number(const Label& label, const Formula& formula, const Destination& to,
                      Numbering numbering = Numbering::row_major) {
  const Shape steps = number_strides(to.whole, numbering);
  for_each_element(label, to.exec_space, LoopNest<2>(to.memory.sizes, {&to.memory.strides, &steps}),
                   SetFromNumber<Formula>{formula, DTypeView(to.memory), dot(to.offset, steps)});
}

template <class Formula>
struct SetFromRowNumber {
  Formula formula;
  DTypeView out;
  RowIds ids;
  std::int64_t rows;
  std::int64_t row_in_numbers;

  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    const std::int64_t id = ids[at[2]];
    if (id >= 0 && id < rows) out.store(at[0], formula(id * row_in_numbers + at[1]));
  }
};

/// The same for rows by id. A row whose id is out of range is left as it is.
template <class Formula>
void fill_from_number(const Label& label, const Formula& formula, const RowDestination& to,
                      Numbering numbering = Numbering::row_major) {
  Shape in_row = number_strides(to.whole, numbering);
  const std::int64_t row_in_numbers = std::exchange(in_row[0], 0);
  Shape in_ids = Shape::filled(in_row.size(), 0);
  in_ids[0] = 1;
  for_each_element(label, to.exec_space,
                   LoopNest<3>(to.memory.sizes, {&to.memory.strides, &in_row, &in_ids}),
                   SetFromRowNumber<Formula>{formula, DTypeView(to.memory), to.ids,
                                             to.whole.sizes[0], row_in_numbers});
}

}  // namespace kindling::detail

// Kindling's dtypes and shapes as HDF5's types and dataspaces.

#pragma once

#include <kindling/core/dtype.hpp>
#include <kindling/core/shape.hpp>
#include <optional>
#include <vector>

#include "hdf5/handle.hpp"

namespace kindling::detail::h5 {

Handle copy_of(hid_t type);
Handle type_of(DType dtype);
/// The dtype that holds the values of a numeric HDF5 type.
std::optional<DType> dtype_for(hid_t type);
std::optional<DType> numeric_dtype(hid_t dataset);
/// Gives the memory type into which HDF5 converts `stored`, the file's type that `dtype` came from.
Handle memory_type(hid_t stored, DType dtype);

std::vector<hsize_t> dimensions(const Shape& sizes);
Handle space_of(const Shape& sizes);
Shape sizes_of(hid_t space);
/// The box around a selection, as far as it lies within `sizes`.
Box bounds_of(hid_t selection, const Shape& sizes);
/// A dataspace of these sizes in which the box is selected.
Handle selection_of(const Shape& sizes, const Box& box);

}  // namespace kindling::detail::h5

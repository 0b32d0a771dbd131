// What an item says of its values: attributes, a grid, and further names.

#pragma once

#include <kindling/job/item.hpp>
#include <optional>

namespace kindling::detail {

using Attributes = std::map<std::string, hdf5::Attribute>;

struct Description {
  /// Of a dataset, or of a sparse tensor's group.
  std::string name;
  /// With `spacing` and `origin`.
  Attributes attributes;
  std::vector<std::string> aliases;
};

/// Throws for a name or value that a file cannot hold, or that its format has taken.
void check_attributes(const Attributes& attributes);

/// Whether a grid of so many axes suits a tensor: each dimension is an axis, but for a vector's.
bool suits_grid(const Shape& sizes, std::size_t axes);

/// The attributes `spacing` and `origin`, as far as the item has them, checked.
Attributes grid_attributes(const hdf5::Item& item, const Shape& sizes);

/// The item's own attributes and those of its grid, all checked.
Attributes attributes_of(const hdf5::Item& item, const Shape& sizes);

/// The item with the spacing of its field, if that has another than 1. Throws if the two differ.
hdf5::Item with_spacing_of_field(hdf5::Item item);

/// Equal for equal descriptions, and for no others.
std::string text_of(const Description& description);

}  // namespace kindling::detail

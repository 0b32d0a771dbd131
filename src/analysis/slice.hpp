// A part of a dataset, as a person names it, and its values.

#pragma once

#include <string>
#include <vector>

#include "hdf5/dataset.hpp"

namespace kindling::detail {

/// A box, and which of its dimensions were given as ranges and so remain.
struct Slice {
  Box box;
  Shape kept;

  std::string text() const;
};

struct SliceValues {
  std::string slice;
  Shape sizes;
  std::string printed;
  std::vector<Scalar> values{};  ///< Only for JSON.
};

/// As in Python, but without steps.
Slice parse_slice(const std::string& text, const Shape& sizes);
/// Printed, and with `all_values` listed too.
SliceValues read_slice(const Dataset& dataset, const Slice& slice, bool all_values);

}  // namespace kindling::detail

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

/// Values picked evenly from a matrix within the dataset.
struct HeatMap {
  std::string slice;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<double> values{};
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
/// Of the slice's last two ranges, at the start of any others. One that nobody has chosen is cut
/// down to its corner.
HeatMap read_heat_map(const Dataset& dataset, Slice slice, bool is_chosen);

}  // namespace kindling::detail

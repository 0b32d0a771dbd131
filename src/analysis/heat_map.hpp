// A plane of a dataset, thinned for a picture.

#pragma once

#include <complex>

#include "analysis/slice.hpp"

namespace kindling::detail {

struct HeatMap {
  /// The indices along one side, of which `cells` are picked evenly.
  struct Side {
    /// Nothing for the height of a single row.
    std::optional<std::int64_t> dimension{};
    std::int64_t start = 0;
    std::int64_t extent = 1;
    std::int64_t cells = 1;
  };

  std::string slice;
  Side down{};
  Side across{};
  /// Row by row. Empty if the plane is.
  std::vector<std::complex<double>> values{};
};

/// All of two dimensions, at the middle of the others. They are the last two, passing over those
/// as short as a vector's components.
Slice middle_plane(const Shape& sizes);

/// Of the slice's last two ranges, at the start of any others.
HeatMap read_heat_map(const Dataset& dataset, Slice slice, std::int64_t most_cells_a_side);

}  // namespace kindling::detail

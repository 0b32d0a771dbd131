// What `inspect` finds out about a file, and the three ways to show it.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/heat_map.hpp"
#include "analysis/own_attributes.hpp"
#include "analysis/statistics.hpp"
#include "hdf5/links.hpp"

namespace kindling::detail {

struct Inspection {
  std::string name;
  Shape sizes;
  DType dtype;
  StoredParts stored;
  std::optional<Statistics> statistics{};
  std::optional<std::string> recipe{};
  std::optional<std::string> digest{};
  std::vector<OwnAttribute> attributes{};
  /// The dataset's other hard links.
  std::vector<std::string> aliases{};
  /// The count that the recipe's distribution gives each bin. Empty without one.
  std::vector<double> expected{};
  std::optional<SliceValues> slice{};
  HeatMap heat_map{};
};

struct InspectedFile {
  std::string path;
  std::vector<Inspection> datasets{};
  /// Sparse groups, links that lead nowhere, and datasets that are not numeric or cannot be read.
  NotedNames others{};
  /// Why some values may not be what they should.
  std::vector<std::string> warnings{};
  bool unfinished = false;
  /// Whether one of the others could not be read, though this HDF5 has all its filters.
  bool damaged = false;
};

std::string inspection_text(const InspectedFile& file);
std::string inspection_json(const InspectedFile& file);
std::string inspection_svg(const InspectedFile& file, Scale scale);

/// Whether inspection_svg made this file.
bool is_own_plot(const std::string& path);

/// So many datasets have a heat map, and a place in the picture.
inline constexpr std::size_t most_plotted = 200;

}  // namespace kindling::detail

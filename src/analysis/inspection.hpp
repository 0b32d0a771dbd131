// What `inspect` finds out about one dataset, and the three ways to show it.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/slice.hpp"
#include "analysis/statistics.hpp"

namespace kindling::detail {

struct Inspection {
  std::string name;
  Shape sizes;
  DType dtype;
  Statistics statistics;
  std::optional<std::string> recipe{};
  std::optional<std::string> digest{};
  /// The count that the recipe's distribution gives each bin. Empty without one.
  std::vector<double> expected{};
  std::optional<SliceValues> slice{};
  HeatMap heat_map{};
};

struct InspectedFile {
  std::string path;
  std::vector<Inspection> datasets{};
  /// Names, each with what there is to say of it: sparse groups, and datasets that are not numeric.
  std::vector<std::pair<std::string, std::string>> others{};
  bool unfinished = false;
};

std::string inspection_text(const InspectedFile& file, bool in_detail);
std::string inspection_json(const InspectedFile& file);
std::string inspection_svg(const InspectedFile& file);

/// So many datasets have a heat map, and a place in the picture.
inline constexpr std::size_t most_plotted = 200;

}  // namespace kindling::detail

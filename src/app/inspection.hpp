#pragma once

// What `inspect` finds out about one dataset, and the three ways to show it.

#include <kindling/factories/recipe.hpp>
#include <optional>
#include <string>
#include <vector>

#include "io/statistics.hpp"

namespace kindling::app {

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

struct Inspection {
  std::string name;
  Shape sizes;
  DType dtype;
  detail::Statistics statistics;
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

inline constexpr std::size_t most_plotted = 200;

/// The share of a recipe's values that falls into each bin, if it has a distribution.
std::vector<double> expected_shares(const Recipe& recipe, const std::vector<double>& edges);

}  // namespace kindling::app

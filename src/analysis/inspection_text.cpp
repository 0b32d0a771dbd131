// An inspection as tables for a terminal.

#include <cmath>

#include "analysis/inspection.hpp"
#include "base/display.hpp"
#include "base/fail.hpp"
#include "base/unicode.hpp"

namespace kindling::detail {
namespace {

std::string short_text(const Scalar& value) {
  return value.is_floating_point() ? number_text(value.to<double>()) : concat(value);
}

std::string histogram_text(const Inspection& found) {
  constexpr double widest = 44;
  const auto& counts = found.statistics.counts;
  const auto& edges = found.statistics.edges;
  if (counts.empty()) return "";
  const auto tallest = static_cast<double>(*std::max_element(counts.begin(), counts.end()));
  TableRows rows{{"from", "to", "count", found.expected.empty() ? "" : "expected", ""}};
  for (std::size_t bin = 0; bin < counts.size(); ++bin) {
    const auto length =
        static_cast<std::size_t>(std::round(widest * static_cast<double>(counts[bin]) / tallest));
    rows.push_back({number_text(edges[bin]), number_text(edges[bin + 1]), concat(counts[bin]),
                    found.expected.empty() ? "" : concat(std::llround(found.expected[bin])),
                    length == 0 && counts[bin] > 0 ? "." : std::string(length, '#')});
  }
  return '\n' + table(rows, "rrrrl");
}

std::string details_text(const Inspection& found) {
  TableRows rows;
  if (found.recipe) rows.push_back({"recipe", printable(*found.recipe)});
  if (found.digest) rows.push_back({"digest", printable(*found.digest)});
  if (found.statistics.deviation > 0) {
    rows.push_back({"skewness", number_text(found.statistics.skewness)});
    rows.push_back({"excess kurtosis", number_text(found.statistics.excess_kurtosis)});
  }
  return (rows.empty() ? "" : '\n' + table(rows, "ll")) + histogram_text(found) +
         (found.slice ? concat("\n[", found.slice->slice, "]\n", found.slice->printed, '\n') : "");
}

}  // namespace

std::string inspection_text(const InspectedFile& file, bool in_detail) {
  TableRows rows{{"tensor", "shape", "dtype", "mean", "std", "min", "max", "NaN", "inf"}};
  for (const Inspection& found : file.datasets) {
    const Statistics& numbers = found.statistics;
    auto& row = rows.emplace_back(
        std::vector{printable(found.name), concat(found.sizes), concat(found.dtype)});
    for (const Scalar& value :
         {Scalar(numbers.mean), Scalar(numbers.deviation), numbers.least, numbers.greatest}) {
      row.push_back(numbers.finite > 0 ? short_text(value) : "-");
    }
    row.insert(row.end(), {concat(numbers.nans), concat(numbers.infinities)});
  }
  std::string text = file.datasets.empty() ? "no numeric datasets\n" : table(rows, "lllrrrrrr");
  for (const auto& [other, what] : file.others) text += printable(concat(other, ": ", what)) + '\n';
  return in_detail ? text + details_text(file.datasets.at(0)) : text;
}

}  // namespace kindling::detail

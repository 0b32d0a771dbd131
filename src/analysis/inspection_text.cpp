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

std::string attribute_text(const OwnAttribute& attribute) {
  constexpr std::size_t most_shown = 12;
  if (!attribute.values) return "(neither numbers nor text)";
  std::string text;
  for (std::size_t v = 0; v < std::min(attribute.values->size(), most_shown); ++v) {
    text += std::visit([&](const auto& value) { return concat(v == 0 ? "" : ", ", value); },
                       (*attribute.values)[v]);
  }
  const bool is_cut = attribute.values->size() > most_shown;
  if (attribute.sizes.empty()) return text;
  return concat('[', text, is_cut ? ", ...]" : "]",
                is_cut || attribute.sizes.size() > 1 ? concat(" of size ", attribute.sizes) : "");
}

std::string histogram_text(const Inspection& found, const Statistics& numbers) {
  constexpr double widest = 44;
  const auto& counts = numbers.counts;
  const auto& edges = numbers.edges;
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
  const auto is_own = [&](std::string_view name) {
    return std::ranges::count(found.attributes, name, &OwnAttribute::name) > 0;
  };
  if (found.recipe && !is_own("recipe")) {
    constexpr std::size_t most_shown = 4096;
    rows.push_back({"recipe", printable(found.recipe->substr(0, most_shown)) +
                                  (found.recipe->size() > most_shown ? "..." : "")});
  }
  if (found.digest && !is_own("digest")) rows.push_back({"digest", printable(*found.digest)});
  const Statistics numbers = found.statistics.value_or(Statistics());
  if (numbers.deviation > 0) {
    rows.push_back({"skewness", number_text(numbers.skewness)});
    rows.push_back({"excess kurtosis", number_text(numbers.excess_kurtosis)});
  }
  for (const OwnAttribute& attribute : found.attributes)
    rows.push_back(
        {"attribute " + printable(attribute.name), printable(attribute_text(attribute))});
  return (rows.empty() ? "" : '\n' + table(rows, "ll")) + histogram_text(found, numbers) +
         (found.slice ? concat("\n[", found.slice->slice, "]\n", found.slice->printed, '\n') : "");
}

std::string overview_text(const std::vector<Inspection>& datasets) {
  if (datasets.empty()) return "no numeric datasets\n";
  TableRows rows{{"tensor", "shape", "dtype"}};
  if (datasets[0].statistics)
    rows[0].insert(rows[0].end(), {"mean", "std", "min", "max", "NaN", "inf"});
  for (const Inspection& found : datasets) {
    auto& row = rows.emplace_back(
        std::vector{printable(found.name), concat(found.sizes), concat(found.dtype)});
    if (!found.statistics) continue;
    const Statistics& numbers = *found.statistics;
    for (const Scalar& value :
         {Scalar(numbers.mean), Scalar(numbers.deviation), numbers.least, numbers.greatest}) {
      row.push_back(numbers.finite > 0 ? short_text(value) : "-");
    }
    row.insert(row.end(), {concat(numbers.nans), concat(numbers.infinities)});
  }
  return table(rows, "lllrrrrrr");
}

}  // namespace

std::string inspection_text(const InspectedFile& file) {
  const Inspection* only = file.datasets.size() == 1 ? file.datasets.data() : nullptr;
  if (only != nullptr && only->slice && !only->statistics) return only->slice->printed + '\n';
  std::string text = overview_text(file.datasets);
  for (const Inspection& found : file.datasets) {
    // Where all its names are listed, once is enough.
    if (found.aliases.empty() || (only == nullptr && found.aliases[0] > found.name)) continue;
    text += printable(concat(found.name, ": the same dataset as ", found.aliases[0])) + '\n';
  }
  for (const auto& [other, what] : file.others) text += printable(concat(other, ": ", what)) + '\n';
  return only != nullptr ? text + details_text(*only) : text;
}

}  // namespace kindling::detail

#include <cmath>
#include <nlohmann/json.hpp>

#include "app/inspection.hpp"
#include "app/text.hpp"

namespace kindling::app {
namespace {

using Json = nlohmann::ordered_json;
using Rows = std::vector<std::vector<std::string>>;

std::string short_text(const Scalar& value) {
  return value.is_floating_point() ? number_text(value.to<double>()) : concat(value);
}

std::string histogram_text(const Inspection& found) {
  constexpr double widest = 44;
  const auto& counts = found.statistics.counts;
  const auto& edges = found.statistics.edges;
  if (counts.empty()) return "";
  const auto tallest = static_cast<double>(*std::max_element(counts.begin(), counts.end()));
  Rows rows{{"from", "to", "count", found.expected.empty() ? "" : "expected", ""}};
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
  Rows rows;
  if (found.recipe) rows.push_back({"recipe", printable(*found.recipe)});
  if (found.digest) rows.push_back({"digest", printable(*found.digest)});
  if (found.statistics.deviation > 0) {
    rows.push_back({"skewness", number_text(found.statistics.skewness)});
    rows.push_back({"excess kurtosis", number_text(found.statistics.excess_kurtosis)});
  }
  return (rows.empty() ? "" : '\n' + table(rows, "ll")) + histogram_text(found) +
         (found.slice ? concat("\n[", found.slice->slice, "]\n", found.slice->printed, '\n') : "");
}

/// JSON has no complex or non-finite numbers: those are pairs and strings.
Json to_json(const Scalar& value) {
  if (value.is_complex())
    return {to_json(value.to<std::complex<double>>().real()),
            to_json(value.to<std::complex<double>>().imag())};
  return std::isfinite(value.to<double>()) ? Json::parse(concat(value)) : Json(concat(value));
}

Json recipe_json(const std::string& text) {
  // Nesting from a foreign file could overflow the stack when it is printed.
  const Json parsed = text.size() <= 4096 ? Json::parse(text, nullptr, false) : Json();
  return parsed.is_object() ? parsed : Json(text);
}

Json to_json(const Inspection& found) {
  const detail::Statistics& numbers = found.statistics;
  const auto if_any = [&](const Json& value) { return numbers.finite > 0 ? value : Json(); };
  const auto if_spread = [&](double value) { return numbers.deviation > 0 ? Json(value) : Json(); };
  Json json{{"name", found.name},
            {"shape", found.sizes.vec()},
            {"dtype", name(found.dtype)},
            {"recipe", found.recipe ? recipe_json(*found.recipe) : Json()},
            {"digest", found.digest ? Json(*found.digest) : Json()},
            {"mean", if_any(numbers.mean)},
            {"std", if_any(numbers.deviation)},
            {"min", if_any(to_json(numbers.least))},
            {"max", if_any(to_json(numbers.greatest))},
            {"skewness", if_spread(numbers.skewness)},
            {"excess_kurtosis", if_spread(numbers.excess_kurtosis)},
            {"finite_count", numbers.finite},
            {"nan_count", numbers.nans},
            {"inf_count", numbers.infinities},
            {"histogram",
             {{"edges", numbers.edges},
              {"counts", numbers.counts},
              {"expected", found.expected.empty() ? Json() : Json(found.expected)}}}};
  if (!found.slice) return json;
  json["slice"] = {{"range", found.slice->slice},
                   {"shape", found.slice->sizes.vec()},
                   {"values", Json::array()}};
  for (const Scalar& value : found.slice->values) json["slice"]["values"].push_back(to_json(value));
  return json;
}

}  // namespace

std::string inspection_text(const InspectedFile& file, bool in_detail) {
  Rows rows{{"tensor", "shape", "dtype", "mean", "std", "min", "max", "NaN", "inf"}};
  for (const Inspection& found : file.datasets) {
    const detail::Statistics& numbers = found.statistics;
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

std::string inspection_json(const InspectedFile& file) {
  Json json{{"inspect_version", 1},
            {"file", file.path},
            {"unfinished", file.unfinished},
            {"tensors", Json::array()},
            {"others", Json::array()}};
  for (const Inspection& found : file.datasets) json["tensors"].push_back(to_json(found));
  for (const auto& [other, what] : file.others)
    json["others"].push_back({{"name", other}, {"note", what}});
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace kindling::app

// An inspection as JSON.

#include <cmath>
#include <nlohmann/json.hpp>

#include "analysis/inspection.hpp"
#include "base/fail.hpp"
#include "base/json.hpp"

namespace kindling::detail {
namespace {

/// JSON has no complex or non-finite numbers: those are pairs and strings.
Json json_of(const Scalar& value) {
  if (value.is_complex())
    return {json_of(value.to<std::complex<double>>().real()),
            json_of(value.to<std::complex<double>>().imag())};
  return std::isfinite(value.to<double>()) ? Json::parse(concat(value)) : Json(concat(value));
}

Json recipe_json(const std::string& text) {
  // Nesting from a foreign file could overflow the stack when it is printed.
  const bool is_shallow = std::ranges::count(text, '[') + std::ranges::count(text, '{') <= 4096;
  const Json parsed = is_shallow ? Json::parse(text, nullptr, false) : Json();
  return parsed.is_object() ? parsed : Json(text);
}

/// Nested lists, of the values from `next` on.
Json attribute_json(const Shape& sizes, std::size_t dimension, const OwnAttribute::Value*& next) {
  if (dimension == sizes.size()) {
    const OwnAttribute::Value& value = *next++;
    return std::holds_alternative<Scalar>(value) ? json_of(std::get<Scalar>(value))
                                                 : Json(std::get<std::string>(value));
  }
  Json list = Json::array();
  for (std::int64_t i = 0; i < sizes[dimension]; ++i)
    list.push_back(attribute_json(sizes, dimension + 1, next));
  return list;
}

Json json_of(const OwnAttribute& attribute) {
  if (!attribute.values) return {};
  const OwnAttribute::Value* next = attribute.values->data();
  return attribute.values->empty() ? Json::array() : attribute_json(attribute.sizes, 0, next);
}

Json json_of(const Inspection& found) {
  const Statistics numbers = found.statistics.value_or(Statistics());
  const auto if_read = [&](const Json& value) { return found.statistics ? value : Json(); };
  const auto if_any = [&](const Json& value) { return numbers.finite > 0 ? value : Json(); };
  const auto if_spread = [&](double value) { return numbers.deviation > 0 ? Json(value) : Json(); };
  Json json{{"name", found.name},
            {"shape", found.sizes.vec()},
            {"dtype", name(found.dtype)},
            {"recipe", found.recipe ? recipe_json(*found.recipe) : Json()},
            {"digest", found.digest ? Json(*found.digest) : Json()},
            {"mean", if_any(numbers.mean)},
            {"std", if_any(numbers.deviation)},
            {"min", if_any(json_of(numbers.least))},
            {"max", if_any(json_of(numbers.greatest))},
            {"skewness", if_spread(numbers.skewness)},
            {"excess_kurtosis", if_spread(numbers.excess_kurtosis)},
            {"finite_count", if_read(numbers.finite)},
            {"nan_count", if_read(numbers.nans)},
            {"inf_count", if_read(numbers.infinities)},
            {"histogram",
             if_read({{"edges", numbers.edges},
                      {"counts", numbers.counts},
                      {"expected", found.expected.empty() ? Json() : Json(found.expected)}})},
            {"attributes", Json::object()},
            {"aliases", found.aliases}};
  // Indexing an ordered object would search it for each.
  auto& attributes = json["attributes"].get_ref<Json::object_t&>();
  for (const OwnAttribute& attribute : found.attributes)
    attributes.emplace_back(attribute.name, json_of(attribute));
  if (!found.slice) return json;
  json["slice"] = {{"range", found.slice->slice},
                   {"shape", found.slice->sizes.vec()},
                   {"values", Json::array()}};
  for (const Scalar& value : found.slice->values) json["slice"]["values"].push_back(json_of(value));
  return json;
}

}  // namespace

std::string inspection_json(const InspectedFile& file) {
  Json json{{"inspect_version", 1},     {"file", file.path},       {"unfinished", file.unfinished},
            {"tensors", Json::array()}, {"others", Json::array()}, {"warnings", file.warnings}};
  for (const Inspection& found : file.datasets) json["tensors"].push_back(json_of(found));
  for (const auto& [other, what] : file.others)
    json["others"].push_back({{"name", other}, {"note", what}});
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace kindling::detail

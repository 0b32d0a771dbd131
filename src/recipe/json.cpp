// A recipe as JSON: its factory's arguments, then whatever its source adds.

#include "recipe/json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "base/names.hpp"
#include "recipe/plan.hpp"

namespace kindling {
namespace detail {
namespace {

/// JSON has no complex or non-finite numbers, so those are strings.
Json to_value(const Parameter& parameter, const Scalar& argument) {
  const std::string text = parameter.text_of(argument);
  const bool is_plain = parameter.kind != Parameter::Kind::choice && !argument.is_complex() &&
                        std::isfinite(argument.to<double>());
  return is_plain ? Json::parse(text) : Json(text);
}

Recipe read_recipe(const Json& json, FactoryFinder find_factory) {
  const Factory& factory = find_factory(json.at("factory").get<std::string>());
  Call call{factory.name, json.at("size").get<std::vector<std::int64_t>>()};
  for (std::size_t p = 0; p < factory.parameters.size(); ++p) {
    const Parameter& parameter = factory.parameters[p];
    const Json& value = json.at(std::string(parameter.name));
    if (value.is_structured()) fail("recipe", "expected a number for ", parameter.name);
    call.arguments[p] =
        parameter.parse(value.is_string() ? value.get<std::string>() : value.dump());
  }
  Plan plan = make_plan(factory, call, parse_dtype(json.at("dtype").get<std::string>()),
                        parse_layout(json.at("layout").get<std::string>()), {});
  plan.source->read_json(json, plan);
  return Recipe(std::make_shared<const Plan>(std::move(plan)));
}

std::string write_recipe(const Plan& plan) {
  const Factory& factory = *plan.factory;
  Json json{{"factory", factory.name},
            {"size", plan.sizes.vec()},
            {"dtype", name(plan.dtype)},
            {"layout", name(plan.layout)}};
  for (std::size_t p = 0; p < factory.parameters.size(); ++p) {
    json[std::string(factory.parameters[p].name)] =
        to_value(factory.parameters[p], plan.arguments[p]);
  }
  plan.source->write_json(json, plan);
  return json.dump();
}

}  // namespace

Recipe recipe_from_json(std::string_view text, FactoryFinder find_factory) {
  constexpr std::size_t longest = 4096;
  if (text.size() > longest)
    fail("recipe", "expected at most ", longest, " bytes, got ", text.size());
  try {
    return in_standard_mode([&] { return read_recipe(Json::parse(text), find_factory); });
  } catch (const Json::exception& error) {
    fail("recipe", "cannot read ", in_quotes(text), ": ", error.what());
  }
}

}  // namespace detail

std::string Recipe::to_json() const {
  return detail::in_standard_mode([&] { return detail::write_recipe(*plan_); });
}

}  // namespace kindling

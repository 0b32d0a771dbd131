#include <charconv>
#include <cmath>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/strides.hpp"
#include "factories/table.hpp"

namespace kindling {
namespace {

using Json = nlohmann::ordered_json;
using detail::fail;

/// JSON has no complex or non-finite numbers, so those are strings.
Json to_value(const detail::Parameter& parameter, const Scalar& argument) {
  const std::string text = parameter.text_of(argument);
  const bool is_plain = parameter.kind != detail::Parameter::Kind::choice &&
                        !argument.is_complex() && std::isfinite(argument.to<double>());
  return is_plain ? Json::parse(text) : Json(text);
}

std::string key_text(detail::Key key) {
  return detail::concat(std::hex, std::setfill('0'), std::setw(16), key.first, std::setw(16),
                        key.second);
}

detail::Key parse_key(const std::string& text) {
  detail::Key key;
  if (text.size() == 32) {
    std::from_chars(text.data(), text.data() + 16, key.first, 16);
    std::from_chars(text.data() + 16, text.data() + 32, key.second, 16);
  }
  if (key_text(key) != text)
    fail("recipe", "expected a key of 32 hex digits, got ", detail::in_quotes(text));
  return key;
}

void read_stream(const Json& json, detail::Plan& plan) {
  detail::Stream& stream = plan.stream;
  stream.engine = parse_engine(json.at("engine").get<std::string>());
  stream.seed = json.at("seed").get<std::uint64_t>();
  if (stream.engine != Engine::mt19937) {
    stream.key = parse_key(json.at("key").get<std::string>());
    return;
  }
  stream.word = json.at("word").get<std::uint64_t>();
  stream.key = detail::mt19937_key(stream.seed, stream.word);
  if (json.contains("spare")) stream.spare = json.at("spare").get<std::uint64_t>();
  if (!json.contains("strides")) return;
  const Shape strides = json.at("strides").get<std::vector<std::int64_t>>();
  if (strides.size() != plan.sizes.size() || !detail::is_dense(plan.sizes, strides)) {
    fail("recipe", "expected strides without gaps for size ", plan.sizes, ", got ", strides);
  }
  plan.follow(strides);
}

Recipe read_recipe(const Json& json) {
  const detail::Factory& factory = detail::factory_named(json.at("factory").get<std::string>());
  detail::Call call{factory.name, json.at("size").get<std::vector<std::int64_t>>()};
  for (std::size_t p = 0; p < factory.parameters.size(); ++p) {
    const Json& value = json.at(std::string(factory.parameters[p].name));
    if (value.is_structured()) fail("recipe", "expected a number for ", factory.parameters[p].name);
    call.arguments[p] =
        factory.parameters[p].parse(value.is_string() ? value.get<std::string>() : value.dump());
  }
  detail::Plan plan = detail::make_plan(call, parse_dtype(json.at("dtype").get<std::string>()),
                                        parse_layout(json.at("layout").get<std::string>()), {});
  if (factory.random) read_stream(json, plan);
  return Recipe(std::make_shared<const detail::Plan>(std::move(plan)));
}

}  // namespace

std::string Recipe::to_json() const {
  Json json{{"factory", factory()},
            {"size", sizes().vec()},
            {"dtype", name(dtype())},
            {"layout", name(layout())}};
  const auto& parameters = plan_->factory->parameters;
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    json[std::string(parameters[p].name)] = to_value(parameters[p], plan_->arguments[p]);
  }
  if (!plan_->factory->random) return json.dump();
  const detail::Stream& stream = plan_->stream;
  json["engine"] = name(stream.engine);
  json["seed"] = stream.seed;
  if (stream.engine == Engine::mt19937) {
    json["word"] = stream.word;
    if (stream.spare) json["spare"] = *stream.spare;
    if (!plan_->contiguous) json["strides"] = plan_->strides.vec();
  } else {
    json["key"] = key_text(stream.key);
  }
  return json.dump();
}

Recipe Recipe::from_json(std::string_view text) {
  constexpr std::size_t longest = 4096;
  if (text.size() > longest)
    fail("recipe", "expected at most ", longest, " bytes, got ", text.size());
  try {
    return read_recipe(Json::parse(text));
  } catch (const Json::exception& error) {
    fail("recipe", "cannot read ", detail::in_quotes(text), ": ", error.what());
  }
}

}  // namespace kindling

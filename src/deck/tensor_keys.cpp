// Checks a tensor's keys against its factory, and reads its parameters.

#include "deck/tensor_keys.hpp"

#include <regex>
#include "base/names.hpp"
#include "base/text.hpp"
#include "factories/catalog.hpp"
#include "tensor/scalar_text.hpp"

namespace kindling::detail {
namespace {

/// In much of the world, "0,5" is a half. Only in a list of three or more with nothing but commas,
/// or in brackets, can such a comma not be a decimal one.
void refuse_decimal_commas(std::string_view text, bool is_bracketed) {
  static const std::regex integers(R"(([-+]?[0-9]+),([0-9]+([eE][-+]?[0-9]+)?))");
  const std::vector<std::string> runs = split(text, "x ");
  if (is_bracketed && text.find('x') == std::string_view::npos) return;
  for (std::string run : runs) {
    if (run.ends_with(',')) run.pop_back();
    std::smatch parts;
    if (run.size() > 100 || !std::regex_match(run, parts, integers)) continue;
    throw Error(concat(in_quotes(run), " may be one number or two; write ", parts[1], '.', parts[2],
                       " or ", parts[1], 'x', parts[2]));
  }
}

/// [3, 0.5], 3, or as text "3, 0.5" or "3x0.5".
std::vector<double> read_list(const Setting& setting, const Parameter& parameter) {
  return located(setting.where, [&] {
    if (setting.is_list && setting.items.empty()) throw Error("the list is empty");
    std::string_view text = setting.is_list ? "" : trimmed(setting.text());
    const bool is_bracketed =
        text.size() > 2 && (text.starts_with('[') ? text.ends_with(']')
                                                  : text.starts_with('(') && text.ends_with(')'));
    if (is_bracketed) text = text.substr(1, text.size() - 2);
    const std::vector<std::string> parts = setting.is_list ? setting.items : split(text, ",x");
    if (parts.size() > max_rank)
      throw Error(concat("expected at most ", max_rank, " values, got ", parts.size()));
    refuse_decimal_commas(text, is_bracketed);
    return parameter.parse_list(parts);
  });
}

}  // namespace

std::string_view function_of(const Settings& settings) {
  const auto names = function_names();
  const auto found = settings.read(
      "factory", [&](const std::string& text) { return names[find_name("factory", text, names)]; });
  if (found) return *found;
  for (const auto& [key, setting] : settings.by_key) {
    constexpr std::string_view wanted[] = {"factory", "alias"};
    if (key.starts_with("fa") || key.ends_with("ory") || key.starts_with("al"))
      fail(setting.where, unknown_name("key", key, wanted));
  }
  fail(settings.where, "the tensor has no factory, such as factory = \"randn\"");
}

void require_known_keys(const Settings& settings) {
  if (settings.find("alias") != nullptr) {
    for (const auto& [key, setting] : settings.by_key) {
      if (key != "name" && key != "alias")
        fail(setting.where, "an alias is another name for its tensor, and has no other key");
    }
    return;
  }
  const std::string_view function = function_of(settings);
  const Factory& factory = factory_named(function);
  std::vector<std::string_view> keys = {
      "name",          "factory",    "dtype",  "layout",     "memory_format", "device",
      "requires_grad", "pin_memory", "digest", "attributes", "origin"};
  if (factory.sized || factory.keeps_out_shape)
    keys.emplace_back(is_like(function) ? "input" : "size");
  if (factory.random) keys.emplace_back("stream");
  for (const auto& parameter : factory.parameters) keys.push_back(parameter.name);
  if (std::ranges::count(keys, "spacing") == 0) keys.emplace_back("spacing");
  for (const char* key : {"seed", "engine", "card", "output"}) {
    if (const Setting* setting = settings.find(key))
      fail(setting->where, "belongs at the top of the deck, before the first table");
  }
  if (const Setting* setting = settings.find("shape"); setting != nullptr && factory.sized) {
    fail(setting->where, "unknown key 'shape'; did you mean 'size'?");
  }
  settings.require_only(keys);
}

void read_arguments(const Settings& settings, FunctionRef<std::string(const std::string&)> resolve,
                    bool is_stored, TensorSpec& spec) {
  const auto& parameters = factory_named(spec.function).parameters;
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    const Parameter& parameter = parameters[p];
    const Setting* setting = settings.find(std::string(parameter.name));
    if (setting == nullptr) {
      if (parameter.required()) fail(settings.where, spec.function, " needs ", parameter.name);
      spec.arguments[p] = parameter.fallback ? *parameter.fallback : spec.arguments[p - 1];
    } else if (parameter.or_else == Parameter::Or::one_an_axis) {
      spec.arguments.set(p, read_list(*setting, parameter));
    } else {
      located(setting->where, [&] {
        const bool may_name = parameter.or_else == Parameter::Or::tensor;
        if (may_name && (is_stored ? setting->is_quoted : !parse_scalar(setting->text()))) {
          spec.references[p] = {setting->where, resolve(setting->text())};
          return;
        }
        spec.arguments[p] = parameter.parse(setting->text());
        if (may_name && setting->is_quoted)
          spec.quoted_numbers.push_back({setting->where, setting->text()});
      });
    }
  }
}

GridSetting read_grid(const Settings& settings, const Settings& top, const std::string& key) {
  const Setting* own = settings.find(key);
  const Setting* setting = own != nullptr ? own : top.find(key);
  if (setting == nullptr) return {};
  return {setting->where, read_list(*setting, {key, Parameter::Kind::real}), own == nullptr};
}

}  // namespace kindling::detail

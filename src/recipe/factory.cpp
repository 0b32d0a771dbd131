// A factory's arguments as text.

#include "recipe/factory.hpp"

#include "base/fail.hpp"
#include "base/names.hpp"
#include "tensor/scalar_text.hpp"

namespace kindling::detail {

Scalar Parameter::parse(std::string_view text) const {
  if (kind == Kind::choice) {
    std::vector<std::string_view> names(choices.begin(), choices.end());
    names.insert(names.end(), same_as_first.begin(), same_as_first.end());
    const std::size_t place = find_name(name, text, names);
    return place < choices.size() ? place : 0;
  }
  if (kind == Kind::integer) return located(name, [&] { return parse_integer(text); });
  const auto value = parse_scalar(text);
  if (kind == Kind::truth) {
    if (!value || !value->is_bool()) fail(name, "expected true or false, got ", in_quotes(text));
    return *value;
  }
  if (!value || (kind == Kind::real && (value->is_complex() || value->is_bool()))) {
    fail(name, "expected a number, got ", in_quotes(text));
  }
  return kind == Kind::real ? Scalar(value->to<double>()) : *value;
}

std::string Parameter::text_of(const Scalar& argument) const {
  return kind == Kind::choice ? std::string(choices[argument.to<std::size_t>()]) : concat(argument);
}

std::vector<double> Parameter::parse_list(const std::vector<std::string>& texts) const {
  std::vector<double> values;
  values.reserve(texts.size());
  for (const std::string& text : texts) values.push_back(parse(text).to<double>());
  return values;
}

std::string Parameter::text_of(const std::vector<double>& values) const {
  std::string text;
  for (const double value : values)
    text += (text.empty() ? "" : ", ") +
            text_of(kind == Kind::truth ? Scalar(value != 0) : Scalar(value));
  return '[' + text + ']';
}

}  // namespace kindling::detail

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
  if (!value || (kind == Kind::real && (value->is_complex() || value->is_bool()))) {
    fail(name, "expected a number, got ", in_quotes(text));
  }
  return kind == Kind::real ? Scalar(value->to<double>()) : *value;
}

std::string Parameter::text_of(const Scalar& argument) const {
  return kind == Kind::choice ? std::string(choices[argument.to<std::size_t>()]) : concat(argument);
}

}  // namespace kindling::detail

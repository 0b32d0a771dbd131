// Reads and writes a Scalar as text.

#include "tensor/scalar_text.hpp"

#include <charconv>
#include <cmath>
#include <string>

#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "base/names.hpp"
#include "base/text.hpp"

namespace kindling {
namespace detail {
namespace {

std::optional<Scalar> parse_complex(std::string_view without_j) {
  if (const auto imaginary = parse_number<double>(without_j)) {
    return std::complex<double>(0, *imaginary);
  }
  for (std::size_t split = 1; split < without_j.size(); ++split) {
    if (without_j[split] != '+' && without_j[split] != '-') continue;
    const auto real = parse_number<double>(without_j.substr(0, split));
    const auto imaginary = parse_number<double>(without_j.substr(split));
    if (real && imaginary) return std::complex<double>(*real, *imaginary);
  }
  return std::nullopt;
}

std::string shortest_text(double value) {
  if (std::isnan(value)) return "nan";
  char buffer[32];
  const std::string text(buffer, std::to_chars(buffer, std::end(buffer), value).ptr);
  return text.find_first_of(".ei") == std::string::npos ? text + ".0" : text;
}

}  // namespace

std::optional<Scalar> parse_scalar(std::string_view typed) {
  const StandardFloatMode float_mode;
  if (typed.size() > 1000) return std::nullopt;
  const std::string text = ungrouped(trimmed(typed));
  const std::string plain = plain_name(text);
  if (plain == "true" || plain == "false") return plain == "true";
  if (const auto value = parse_number<std::int64_t>(text)) return *value;
  if (const auto value = parse_number<std::uint64_t>(text)) return *value;
  if (const auto value = parse_number<double>(text)) return *value;
  if (text.ends_with('j')) return parse_complex(text.substr(0, text.size() - 1));
  return std::nullopt;
}

std::int64_t parse_integer(std::string_view text) {
  const auto value = parse_scalar(text);
  if (!value || value->is_complex() || value->is_bool()) {
    throw Error("expected an integer, got " + in_quotes(text));
  }
  if (const auto* exact = std::get_if<std::int64_t>(&value->value())) return *exact;
  // People write large counts as 1e9. Beyond 2^53 only a long double holds the digits typed.
  long double real = value->to<double>();
  if (std::abs(real) >= 0x1p53)
    real = parse_number<long double>(ungrouped(trimmed(text))).value_or(real);
  if (real != std::floor(real)) throw Error("expected an integer, got " + in_quotes(text));
  if (std::abs(real) >= 0x1p63)
    throw Error("expected an integer between -2^63 and 2^63, got " + in_quotes(text));
  return static_cast<std::int64_t>(real);
}

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const Scalar& scalar) {
  const detail::StandardFloatMode float_mode;
  if (scalar.is_bool()) return out << (scalar.to<bool>() ? "true" : "false");
  if (scalar.is_floating_point()) return out << detail::shortest_text(scalar.to<double>());
  if (const auto* value = std::get_if<std::complex<double>>(&scalar.value())) {
    const std::string imaginary = detail::shortest_text(value->imag());
    return out << detail::shortest_text(value->real()) << (imaginary[0] == '-' ? "" : "+")
               << imaginary << 'j';
  }
  if (const auto* value = std::get_if<std::int64_t>(&scalar.value())) {
    return out << std::to_string(*value);
  }
  return out << std::to_string(scalar.to<std::uint64_t>());
}

}  // namespace kindling

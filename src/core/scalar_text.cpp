#include "core/scalar_text.hpp"

#include <charconv>
#include <string>

#include "core/names.hpp"

namespace kindling::detail {
namespace {

template <class T>
std::optional<T> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T value{};
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::optional<Scalar> parse_complex(std::string_view without_j) {
  if (const auto imaginary = parse_whole<double>(without_j)) {
    return std::complex<double>(0, *imaginary);
  }
  for (std::size_t split = 1; split < without_j.size(); ++split) {
    if (without_j[split] != '+' && without_j[split] != '-') continue;
    const auto real = parse_whole<double>(without_j.substr(0, split));
    const auto imaginary = parse_whole<double>(without_j.substr(split));
    if (real && imaginary) return std::complex<double>(*real, *imaginary);
  }
  return std::nullopt;
}

}  // namespace

std::optional<Scalar> parse_scalar(std::string_view text) {
  const auto first = text.find_first_not_of(" \t");
  if (first == std::string_view::npos || text.size() > 1000) return std::nullopt;
  text = text.substr(first, text.find_last_not_of(" \t") + 1 - first);
  const std::string plain = plain_name(text);
  if (plain == "true" || plain == "false") return plain == "true";
  if (const auto value = parse_whole<std::int64_t>(text)) return *value;
  if (const auto value = parse_whole<std::uint64_t>(text)) return *value;
  if (const auto value = parse_whole<double>(text)) return *value;
  if (text.ends_with('j')) return parse_complex(text.substr(0, text.size() - 1));
  return std::nullopt;
}

}  // namespace kindling::detail

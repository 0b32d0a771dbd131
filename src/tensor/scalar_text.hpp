// Numbers from text.

#pragma once

#include <kindling/tensor/scalar.hpp>
#include <optional>
#include <string_view>

namespace kindling::detail {

/// Reads "true", "-3", "1e-3", "inf" or "1+2j". The inverse of printing a Scalar.
std::optional<Scalar> parse_scalar(std::string_view typed);

/// Reads "1024" or "1e9". Throws what was expected.
std::int64_t parse_integer(std::string_view text);

}  // namespace kindling::detail

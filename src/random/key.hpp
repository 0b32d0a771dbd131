// The 128-bit keys of generators and of their calls, and how one follows from another.

#pragma once

#include <cstdint>
#include <kindling/random/detail/element.hpp>
#include <string>
#include <string_view>

namespace kindling::detail {

Key key_of_seed(std::uint64_t seed);
Key key_of_call(Key generator, std::uint64_t call);
Key key_of_fork(Key parent, std::uint64_t number);
Key key_of_fork(Key parent, std::string_view name);

/// 32 hexadecimal digits.
std::string key_text(Key key);
Key parse_key(std::string_view text);

}  // namespace kindling::detail

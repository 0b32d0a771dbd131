// Looking up a name that a person typed.

#pragma once

#include <span>
#include <string>
#include <string_view>

namespace kindling::detail {

/// Drops what people vary when they type a name: letter case, spaces, '-' for '_', and "torch.".
std::string plain_name(std::string_view text);

/// "unknown WHAT 'TEXT'", then the nearest of `valid` and the whole list.
std::string unknown_name(std::string_view what, std::string_view text,
                         std::span<const std::string_view> valid);

/// The place of `text` in `valid`, compared as plain names. Throws unknown_name if it has none.
std::size_t find_name(std::string_view what, std::string_view text,
                      std::span<const std::string_view> valid);

/// The text in quotes, shortened and with control characters escaped, for a message.
std::string in_quotes(std::string_view text);

}  // namespace kindling::detail

// Names that look alike, and yet would draw other values.

#pragma once

#include <optional>
#include <string>

namespace kindling::detail {

/// A name's bytes choose its values, and "ö" has two spellings. Throws for one that is not in
/// Unicode's normal form C, or gives a note if release 1.0.0 took it, so that it keeps its values.
std::optional<std::string> check_spelling(const std::string& name);

}  // namespace kindling::detail

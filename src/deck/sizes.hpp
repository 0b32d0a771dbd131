// Sizes as people type them.

#pragma once

#include <kindling/tensor/shape.hpp>
#include <string>
#include <vector>

namespace kindling::detail {

/// From words such as "8", "8x8", "[8, 8]" or "(8," and "8)". Throws what is ambiguous.
Shape parse_sizes(const std::vector<std::string>& words);

}  // namespace kindling::detail

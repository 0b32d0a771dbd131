// The names of the engines, for front ends.

#pragma once

#include <string_view>
#include <vector>

namespace kindling::detail {

/// The default comes first.
std::vector<std::string_view> engine_names();

}  // namespace kindling::detail

// The program's environment variables.

#pragma once

#include <string>
#include <string_view>

namespace kindling::app {

/// Empty if it is not set.
std::string environment(const char* name);

bool has_variable_starting(std::string_view prefix);

}  // namespace kindling::app

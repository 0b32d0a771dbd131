// Reads the environment.

#include "app/environment.hpp"

#include <unistd.h>

#include <cstdlib>

namespace kindling::app {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool has_variable_starting(std::string_view prefix) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with(prefix)) return true;
  }
  return false;
}

}  // namespace kindling::app

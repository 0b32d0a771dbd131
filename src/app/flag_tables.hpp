// The flags of the commands, with their help. A factory's parameters come from the catalog.

#pragma once

#include <string>
#include <vector>

namespace kindling::app {

struct Flag {
  std::string names;
  std::string value;  ///< What the help calls its value. Empty for a switch.
  std::string help;
  /// Of a switch, after "=".
  bool may_have_value = false;
};

std::vector<Flag> job_flags();
std::vector<Flag> tensor_flags();
std::vector<Flag> verify_flags();
std::vector<Flag> inspect_flags();
std::vector<Flag> xdmf_flags();

}  // namespace kindling::app

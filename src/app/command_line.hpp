#pragma once

#include <string>
#include <vector>

#include "app/field.hpp"

namespace kindling::app {

/// A command line taken apart, with its values still as text.
struct Command {
  /// "run", "verify", "inspect", "info" or a factory. Empty if there is only `message` to print.
  std::string name;
  std::string message{};
  std::vector<std::string> operands{};
  /// By the flag's plain name: "--no-sync" is "no_sync".
  Fields flags{};
  std::vector<std::string> settings{};

  bool has(const std::string& flag) const { return flags.find(flag) != nullptr; }
};

Command parse_command_line(const std::vector<std::string>& arguments);

}  // namespace kindling::app

// A command as any front end hands it over: taken apart, with its values still as text.

#pragma once

#include <string>
#include <vector>

#include "deck/setting.hpp"

namespace kindling::detail {

struct Command {
  /// "run", "verify", "inspect", "info" or a factory.
  std::string name;
  std::vector<std::string> operands{};
  /// By the flag's plain name: "--no-sync" is "no_sync".
  Settings flags{};
  /// Each "key=value" of --set.
  std::vector<std::string> overrides{};

  /// For each operand, the plain name of the flag that stands just before it, or "".
  std::vector<std::string> flags_before{};

  bool has(const std::string& flag) const { return flags.find(flag) != nullptr; }
};

}  // namespace kindling::detail

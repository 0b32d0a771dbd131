// Parses the program's arguments into a Command.

#pragma once

#include <string>
#include <variant>
#include <vector>

#include "deck/flags.hpp"

namespace kindling::app {

/// What --help or --version asks to have printed.
struct Answer {
  std::string text;
};

std::variant<detail::Command, Answer> parse_command_line(const std::vector<std::string>& typed);

}  // namespace kindling::app

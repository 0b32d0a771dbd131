// The "--kokkos-*" arguments.

#pragma once

#include <optional>
#include <string>
#include <vector>

namespace kindling::app {

/// Removes the "--kokkos-*" arguments, and returns them. Kokkos would abort on a bad one; this
/// throws.
std::vector<std::string> take_kokkos_arguments(std::vector<std::string>& arguments);

/// The last value that these arguments give a flag.
std::optional<std::string> value_of(const std::vector<std::string>& arguments,
                                    const std::string& flag);

/// A number of threads or of a device. `where` is for the message.
int parse_count(const std::string& where, const std::string& text, int least);

}  // namespace kindling::app

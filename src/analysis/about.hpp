// What a build of Kindling is made of.

#pragma once

#include <string>

#include "base/json.hpp"
#include "distributed/team.hpp"

namespace kindling::detail {

/// A table of versions, backends and devices. `threads` are a rank's.
std::string about_text(const Team& team, int threads, bool has_device);

std::string compiler_name();
/// Each library's version, by its name.
Json library_versions();

}  // namespace kindling::detail

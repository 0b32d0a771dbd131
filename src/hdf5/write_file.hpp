// Writing a whole file, for any front end.

#pragma once

#include <string>
#include <vector>

#include "job/contents.hpp"
#include "job/options.hpp"

namespace kindling::detail {

/// hdf5::write(path, ...), whose advice is in the terms of its caller. Collective.
WriteReport write_file(const std::string& path, const std::vector<hdf5::Item>& items,
                       const Team& team, const WriteOptions& options, const Terms& terms);

}  // namespace kindling::detail

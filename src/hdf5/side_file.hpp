// The small files that go beside an HDF5 file: reports, plots and XDMF.

#pragma once

#include <string>
#include <vector>

namespace kindling::detail {

bool same_file(const std::string& first, const std::string& second);

/// Refuses to write a report, plot or sidecar where it would fail, or destroy one of `precious`.
void require_safe_to_write(const std::string& what, const std::string& path,
                           const std::vector<std::string>& precious);

/// Writes beside the path and renames, so that a failure leaves an earlier file as it was.
void write_text_file(const std::string& path, const std::string& text);

}  // namespace kindling::detail

// The small files that go beside an HDF5 file: reports, plots and XDMF.

#pragma once

#include <string>
#include <vector>

#include "core/utility.hpp"

namespace kindling::detail {

bool same_file(const std::string& first, const std::string& second);

/// Which existing file a report, plot or sidecar may replace.
struct Replacing {
  /// Whether Kindling wrote the file for the same purpose.
  FunctionRef<bool(const std::string& path)> is_own;
  /// Whether any other file may be replaced too, and how the caller spells that option.
  bool force;
  std::string_view force_spelling;
};

/// Refuses to write such a file where it would fail, or destroy one of `precious` or another
/// program's file.
void require_safe_to_write(const std::string& what, const std::string& path,
                           const std::vector<std::string>& precious, const Replacing& replacing);

/// Whether the file starts with a match of this regular expression.
bool starts_like(const std::string& path, const char* pattern);

/// Writes beside the path and renames, so that a failure leaves an earlier file as it was.
void write_text_file(const std::string& path, const std::string& text);

}  // namespace kindling::detail

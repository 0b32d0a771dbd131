// Counting and showing a file's verdicts.

#pragma once

#include "analysis/verify.hpp"

namespace kindling::detail {

struct VerdictCounts {
  std::int64_t regenerated = 0;
  std::int64_t by_digest = 0;
  std::int64_t unchecked = 0;
  std::int64_t wrong = 0;
};

VerdictCounts count_verdicts(const std::vector<Verdict>& verdicts);
/// A line for each dataset, and one for the file.
std::string verdicts_text(const std::string& path, const std::vector<Verdict>& verdicts);

}  // namespace kindling::detail

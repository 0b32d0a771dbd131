// Counting and showing a file's verdicts.

#pragma once

#include "analysis/circumstances.hpp"
#include "analysis/timings.hpp"
#include "analysis/verify.hpp"
#include "hdf5/format.hpp"

namespace kindling::detail {

struct VerdictCounts {
  std::int64_t regenerated = 0;
  std::int64_t by_digest = 0;
  std::int64_t unchecked = 0;
  std::int64_t wrong = 0;
};

/// Fails the names that differ from the file's deck.
void add_differences(std::vector<Verdict>& verdicts, const std::vector<Difference>& differences);

VerdictCounts count_verdicts(const std::vector<Verdict>& verdicts);
/// A line for each dataset, the figure of merit, and a line for the file.
std::string verdicts_text(const std::string& path, const std::vector<Verdict>& verdicts,
                          const Timings& timings);
/// The report, whose keys docs/mini-app.md lists.
std::string verdicts_json(const VerifyRequest& request, const std::vector<Verdict>& verdicts,
                          const Timings& timings, const Circumstances& circumstances);

}  // namespace kindling::detail

// Checking a file against the recipes and digests that it carries, and reporting the verdicts.

#pragma once

#include <kindling/core/device.hpp>
#include <optional>
#include <string>
#include <vector>

#include "hdf5/format.hpp"
#include "hdf5/slab_reader.hpp"
#include "inspect/run_info.hpp"
#include "inspect/timings.hpp"

namespace kindling::detail {

struct Verdict {
  enum class Check : std::uint8_t { nothing, digest, values };
  std::string name;
  Check check = Check::nothing;
  /// Why no more could be checked.
  std::string limit{};
  /// Why the dataset failed, if it did.
  std::optional<std::string> fault{};
};

struct VerifyRequest {
  std::string path;
  /// Where the values are regenerated.
  Device device{};
  Reading reading{};
  /// Whether only digests are checked, so that no time goes on making values.
  bool by_digests = false;
};

struct Verification {
  /// Only the root rank has them.
  std::vector<Verdict> verdicts;
  /// Its bytes and times.
  WriteReport work;
  /// The method that was in effect.
  Method method;
};

/// Regenerates and compares every dataset that has a recipe, and checks every digest. Collective.
Verification verify_file(const VerifyRequest& request, const Communicator& communicator);

struct VerdictCounts {
  std::int64_t regenerated = 0;
  std::int64_t by_digest = 0;
  std::int64_t unchecked = 0;
  std::int64_t wrong = 0;
};

/// Marks the datasets that differ from the file's deck as failed.
void add_differences(std::vector<Verdict>& verdicts, const std::vector<Difference>& differences);

VerdictCounts count_verdicts(const std::vector<Verdict>& verdicts);
/// A line for each dataset, the phases, the figure of merit, and a line for the file.
std::string verdicts_text(const VerifyRequest& request, const Verification& verification,
                          const Timings& timings);
/// The report, whose keys docs/mini-app.md lists.
std::string verdicts_json(const VerifyRequest& request, const Verification& verification,
                          const Timings& timings, const RunInfo& run_info);

}  // namespace kindling::detail

// Running a job as often as was asked, and judging each run.

#pragma once

#include "analysis/timings.hpp"
#include "deck/judgement.hpp"

namespace kindling::detail {

struct JobRuns {
  Timings timings;
  /// Of the last run, on the first rank.
  std::optional<Judgement> judgement{};
  bool has_failed = false;
  /// As WrittenFile has them, of the last run.
  WriteOptions used{};
  std::optional<std::string> set_aside{};
};

/// Ends early with a run that stops or fails, or when asked to stop between two. Each run but the
/// first removes the last one's file. The rest is as for DeckJob::run.
JobRuns run_repeatedly(const DeckJob& job, const Terms& terms,
                       const std::function<bool()>& should_stop,
                       const std::function<void(std::int64_t, std::int64_t)>& progress);

}  // namespace kindling::detail

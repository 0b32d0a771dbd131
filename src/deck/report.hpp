// What a job says of itself: before it runs, after it, and as JSON.

#pragma once

#include "core/display.hpp"
#include "deck/deck_job.hpp"
#include "inspect/run_info.hpp"

namespace kindling::detail {

/// It is collective, and needs no Kokkos. `threads` is the number on one rank.
std::string dry_run_text(const DeckJob& job, int threads);
std::string summary_text(const DeckJob& job, int threads, const JobRuns& runs);
std::string report_json(const DeckJob& job, const RunInfo& run_info, const JobRuns& runs);

}  // namespace kindling::detail

// What a job says of itself: before it runs, after it, and as JSON.

#pragma once

#include "analysis/circumstances.hpp"
#include "base/display.hpp"
#include "deck/job_runs.hpp"

namespace kindling::detail {

/// Collective. Needs no Kokkos. `threads` are those of a rank.
std::string dry_run_text(const DeckJob& job, int threads);
std::string summary_text(const DeckJob& job, int threads, const JobRuns& runs);
std::string report_json(const DeckJob& job, const Circumstances& circumstances,
                        const JobRuns& runs);

// Shared by the first two.

/// A heading, and a row for each tensor.
TableRows tensor_rows(const DeckJob& job);
std::string how_it_runs(const DeckJob& job, int threads);

}  // namespace kindling::detail

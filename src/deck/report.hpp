// What a job says of itself: before it runs, after it, and as JSON. `threads` are those of a rank.

#pragma once

#include "deck/deck_job.hpp"

namespace kindling::detail {

/// Collective. Needs no Kokkos.
std::string dry_run_text(const DeckJob& job, int threads);
std::string summary_text(const DeckJob& job, int threads, const WriteReport& report);

/// What only the process that ran a job knows.
struct ProcessFacts {
  int threads;
  double wall_seconds;
  std::int64_t peak_resident_bytes;
};
std::string report_json(const DeckJob& job, const ProcessFacts& process, const WriteReport& report);

// Shared by those three.

struct NamedPhase {
  const char* name;
  hdf5::Phase WriteReport::* phase;
};
inline constexpr NamedPhase named_phases[] = {{"generate", &WriteReport::generate},
                                              {"digest", &WriteReport::digest},
                                              {"write", &WriteReport::write},
                                              {"sync", &WriteReport::sync}};

}  // namespace kindling::detail

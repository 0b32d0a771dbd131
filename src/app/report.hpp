#pragma once

// What a job says of itself: before it runs, after it, and as JSON.

#include "app/job_request.hpp"
#include "app/process.hpp"

namespace kindling::app {

struct JobView {
  const JobRequest& request;
  const std::vector<hdf5::Item>& items;
  std::uint64_t seed;
  const Process& process;
};

/// Collective. Needs no Kokkos.
std::string dry_run_text(const JobView& job);
std::string summary_text(const JobView& job, const hdf5::WriteReport& report);
std::string report_json(const JobView& job, const hdf5::WriteReport& report,
                        std::int64_t resident_bytes);

std::int64_t peak_resident_bytes();

}  // namespace kindling::app

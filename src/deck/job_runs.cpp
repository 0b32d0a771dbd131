// Repeats a job, each time from the same start.

#include "deck/job_runs.hpp"

#include <unistd.h>

#include <cstring>

#include "base/paths.hpp"
#include "base/unicode.hpp"

namespace kindling::detail {
namespace {

Timings::Work work_of(const JobRequest& request) {
  if (!request.output) return Timings::Work::generated;
  return request.deck.io.sync ? Timings::Work::written_and_synced : Timings::Work::written;
}

/// To replace the file instead would take twice the space, and add its removal to the next run's
/// time.
Permissions remove_output(const std::string& target) {
  const Permissions permissions(target);
  if (unlink(target.c_str()) != 0)
    fail<SystemError>("--repeat", "cannot remove ", target, ": ", std::strerror(errno));
  return permissions;
}

}  // namespace

JobRuns run_repeatedly(const DeckJob& job, const Terms& terms,
                       const std::function<bool()>& should_stop,
                       const std::function<void(std::int64_t, std::int64_t)>& progress) {
  const Team& team = job.team();
  const auto& output = job.request().output;
  JobRuns runs{Timings(work_of(job.request()))};
  std::optional<Permissions> of_first_file;
  const auto is_as_expected = [&](const std::vector<std::uint64_t>& digests) {
    const auto judgement = judge(job, {.digests = digests});
    return !judgement || judgement->result != Judgement::Result::failed;
  };
  while (true) {
    WrittenFile written = job.run(terms, is_as_expected, should_stop, progress);
    runs.timings.add(std::move(written.report));
    runs.used = std::move(written.used);
    runs.set_aside = std::move(written.set_aside);
    const bool is_complete = runs.timings.last().outcome != WriteReport::Outcome::stopped;
    team.on_first([&] {
      if (of_first_file && output && is_complete) of_first_file->give_to(target_of(*output));
      runs.judgement = judge(job, runs.timings.last());
      if (runs.set_aside) {
        runs.judgement.value().line +=
            concat("; ", printable(output.value()), " is unchanged, and the new file is ",
                   printable(*runs.set_aside));
      }
    });
    std::int64_t ends[] = {runs.judgement && runs.judgement->result == Judgement::Result::failed,
                           should_stop()};
    team.reduce(ends, MPI_MAX);
    runs.has_failed = ends[0] != 0;
    if (runs.has_failed || ends[1] != 0 || !is_complete ||
        runs.timings.runs() == job.request().repeats)
      return runs;
    team.on_first([&] {
      if (output) of_first_file = remove_output(target_of(*output));
    });
  }
}

}  // namespace kindling::detail

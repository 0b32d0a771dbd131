// `kindling run` and the factories: prints, previews or runs a job.

#include <iostream>

#include "app/commands.hpp"
#include "app/progress.hpp"
#include "app/signals.hpp"
#include "base/names.hpp"
#include "base/system_memory.hpp"
#include "deck/report.hpp"
#include "hdf5/side_file.hpp"
#include "hdf5/xdmf.hpp"

namespace kindling::app {
namespace {

hdf5::WriteReport run_until_stopped(const detail::DeckJob& job) {
  const auto& limit = job.request().time_limit;
  Progress progress(job.team().is_first() && !job.request().quiet);
  stop_in_order_on_termination();
  return job.run(
      {.force = "--force", .resume = "--resume"},
      [&] { return stop_was_signalled() || (limit && seconds_since_start() >= *limit); },
      [&](std::int64_t done, std::int64_t total) { progress.show(done, total); });
}

void write_xdmf(const detail::DeckJob& job) {
  const detail::Xdmf xdmf = detail::xdmf_of(job.request().output.value(), job.items());
  if (!xdmf.left_out.empty()) {
    tell(detail::concat(
        "the XDMF file leaves out ", xdmf.left_out.size(), " of the tensors, such as ",
        detail::in_quotes(xdmf.left_out[0]),
        ": it shows dense real ones of 1 to 3 dimensions, with no ':' in their path"));
  }
  detail::write_text_file(job.request().xdmf.value(), xdmf.text);
}

std::string how_to_continue(const detail::JobRequest& request) {
  if (!request.output) return "";
  return detail::concat("; run the same command with --resume",
                        request.deck.io.force ? " in place of --force" : "", " to continue");
}

ExitStatus run_and_sum_up(const detail::DeckJob& job, int threads) {
  const detail::JobRequest& request = job.request();
  const hdf5::WriteReport report = run_until_stopped(job);
  const bool stopped = report.outcome == hdf5::WriteReport::Outcome::stopped;
  const std::int64_t resident = job.team().reduced(detail::peak_resident_bytes(), MPI_MAX);
  job.team().on_first([&] {
    if (!request.quiet) std::cout << detail::summary_text(job, threads, report) << std::flush;
    if (request.xdmf && !stopped) write_xdmf(job);
    if (request.report)
      detail::write_text_file(
          *request.report,
          detail::report_json(job, {threads, seconds_since_start(), resident}, report));
    if (stopped) tell("stopped on request" + how_to_continue(request));
  });
  return stopped ? ExitStatus::stopped : ExitStatus::done;
}

}  // namespace

ExitStatus run_job(const detail::Command& command, Process& process) {
  const detail::Team& team = process.team();
  const detail::DeckJob job(detail::read_request(command, team), team);
  const detail::JobRequest& request = job.request();
  for (const std::string& note : request.deck.notes) {
    if (team.is_first()) tell("note: " + note);
  }
  if (request.dry_run) {
    const std::string text = detail::dry_run_text(job, process.threads());
    if (team.is_first()) std::cout << text;
    return ExitStatus::done;
  }
  team.on_first([&] { job.check_paths(); });
  if (request.output && !request.deck.io.hints.empty()) {
    process.start_mpi_io();
    if (!team.uses_mpi()) tell("note: the hints are for MPI-IO, and KINDLING_MPI is off");
  }
  process.start_kokkos();
  if (request.mode != detail::JobRequest::Mode::print)
    return run_and_sum_up(job, process.threads());
  team.on_first([&] {
    if (!request.deck.seed) std::cerr << "seed " << job.seed() << '\n';
    std::cout << job.printed();
  });
  return ExitStatus::done;
}

}  // namespace kindling::app

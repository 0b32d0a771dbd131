// `kindling run` and the factories: prints, previews or runs a job.

#include <iostream>

#include "app/commands.hpp"
#include "app/progress.hpp"
#include "app/signals.hpp"
#include "deck/report.hpp"
#include "hdf5/side_file.hpp"

namespace kindling::app {
namespace {

constexpr detail::Terms terms{.force = "--force", .resume = "--resume"};

detail::JobRuns run_until_stopped(const detail::DeckJob& job) {
  const auto& limit = job.request().time_limit;
  Progress progress(job.team().is_first() && !job.request().quiet);
  stop_in_order_on_termination();
  return detail::run_repeatedly(
      job, terms,
      [&] { return stop_was_signalled() || (limit && seconds_since_start() >= *limit); },
      std::ref(progress));
}

std::string how_to_continue(const detail::JobRequest& request) {
  if (!request.output) return "";
  return detail::concat("; run the same command with --resume",
                        request.deck.io.force ? " in place of --force" : "",
                        request.repeats > 1 ? ", and without --repeat," : "", " to continue");
}

ExitStatus run_and_sum_up(const detail::DeckJob& job, const Process& process) {
  const detail::JobRequest& request = job.request();
  const detail::JobRuns runs = run_until_stopped(job);
  const bool stopped = runs.timings.last().outcome == hdf5::WriteReport::Outcome::stopped;
  const detail::Circumstances circumstances = process.circumstances();
  job.team().on_first([&] {
    if (runs.has_failed) std::ranges::for_each(runs.judgement.value().mismatches, tell);
    if (!request.quiet)
      std::cout << detail::summary_text(job, process.threads(), runs) << std::flush;
    if (request.quiet && runs.judgement) std::cout << runs.judgement->line << '\n' << std::flush;
    if (request.report)
      detail::write_text_file(*request.report, detail::report_json(job, circumstances, runs));
    if (request.xdmf && !stopped && !runs.set_aside)
      write_sidecar(request.output.value(), request.deck.io.force);
    if (stopped) tell("stopped on request" + how_to_continue(request));
    if (!stopped && !runs.has_failed && runs.timings.runs() < request.repeats)
      tell(detail::concat("note: stopped on request after ", runs.timings.runs(), " of ",
                          request.repeats, " runs"));
  });
  return stopped ? ExitStatus::stopped : runs.has_failed ? ExitStatus::failed : ExitStatus::done;
}

}  // namespace

ExitStatus run_job(const detail::Command& command, Process& process) {
  const detail::Team& team = process.team();
  const detail::DeckJob job(detail::read_request(command, team), team);
  const detail::JobRequest& request = job.request();
  if (request.dry_run) {
    const std::string text = detail::dry_run_text(job, process.threads());
    if (team.is_first()) std::cout << text;
    return ExitStatus::done;
  }
  team.on_first([&] { job.check_paths(terms); });
  if (request.output && !request.deck.io.hints.empty()) {
    process.start_mpi_io();
    if (!team.uses_mpi()) tell("note: the hints are for MPI-IO, and KINDLING_MPI is off");
  }
  process.start_kokkos();
  if (request.mode != detail::JobRequest::Mode::print) return run_and_sum_up(job, process);
  team.on_first([&] {
    if (!request.deck.seed) std::cerr << "seed " << job.seed() << '\n';
    std::cout << job.printed();
  });
  return ExitStatus::done;
}

}  // namespace kindling::app

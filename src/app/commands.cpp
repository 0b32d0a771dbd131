// The commands: info, run and the factories, verify, inspect and xdmf.

#include "app/commands.hpp"

#include <iostream>
#include <map>

#include "app/process.hpp"
#include "app/progress.hpp"
#include "core/display.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "deck/deck.hpp"
#include "deck/report.hpp"
#include "deck/stored_deck.hpp"
#include "deck/value.hpp"
#include "hdf5/side_file.hpp"
#include "hdf5/xdmf.hpp"
#include "inspect/inspect.hpp"
#include "inspect/run_info.hpp"
#include "inspect/verify.hpp"

namespace kindling::app {

ExitStatus run_info(Process& process) {
  const detail::Communicator& communicator = process.communicator();
  const bool has_device =
      communicator.reduced<std::int64_t>(process.can_start_kokkos() ? 1 : 0, MPI_MIN) != 0;
  if (has_device) process.start_kokkos();
  if (communicator.is_root())
    std::cout << detail::about_text(communicator, process.threads(), has_device);
  return ExitStatus::done;
}

namespace {

void choose_kernels(const detail::Command& command) {
  detail::select_kernels(
      command.flags.read("kernels", detail::parse_kernels).value_or(detail::Kernels::tuned));
}

constexpr detail::OptionSpellings spellings{.force = "--force", .resume = "--resume"};

detail::JobRuns run_until_stopped(const detail::DeckJob& job) {
  const auto& limit = job.request().time_limit;
  Progress progress(job.communicator().is_root() && !job.request().quiet);
  stop_in_order_on_termination();
  const CollectiveTimeout timeout(
      job.request().output && detail::is_collective(job.request().deck.io), job.communicator());
  return detail::run_repeatedly(
      job, spellings,
      [&] { return stop_was_signalled() || (limit && seconds_since_start() >= *limit); },
      [&](std::int64_t done, std::int64_t total) {
        timeout.note_progress(done, total);
        progress(done, total);
      });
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
  const detail::RunInfo run_info = process.run_info();
  job.communicator().on_root([&] {
    if (runs.has_failed) std::ranges::for_each(runs.verdict.value().mismatches, tell);
    for (const std::string& key : runs.mpi_io.value_or(detail::MpiIoSettings()).unused_hints)
      tell("note: MPI-IO did not use the hint " + detail::in_quotes(key));
    if (!request.quiet)
      std::cout << detail::summary_text(job, process.threads(), runs) << std::flush;
    if (request.quiet && runs.verdict) std::cout << runs.verdict->line << '\n' << std::flush;
    if (request.report)
      detail::write_text_file(*request.report, detail::report_json(job, run_info, runs));
    if (request.xdmf && !stopped && !runs.set_aside &&
        write_sidecar(request.output.value(), request.deck.io.force).empty())
      tell("note: there is no XDMF file, since no tensor is one that a viewer can show");
    if (stopped) tell("stopped on request" + how_to_continue(request));
    if (!stopped && !runs.has_failed && runs.timings.runs() < request.repeats)
      tell(detail::concat("note: stopped on request after ", runs.timings.runs(), " of ",
                          request.repeats, " runs"));
  });
  return stopped ? ExitStatus::stopped : runs.has_failed ? ExitStatus::failed : ExitStatus::done;
}

}  // namespace

ExitStatus run_job(const detail::Command& command, Process& process) {
  const detail::Communicator& communicator = process.communicator();
  communicator.throw_on_all_if_any_fails([&] { choose_kernels(command); });
  const detail::DeckJob job(detail::read_request(command, communicator), communicator);
  const detail::JobRequest& request = job.request();
  if (request.dry_run) {
    const std::string text = detail::dry_run_text(job, process.threads());
    if (communicator.is_root()) std::cout << text;
    return ExitStatus::done;
  }
  communicator.on_root([&] { job.check_paths(spellings); });
  const hdf5::WriteOptions& io = request.deck.io;
  if (request.output && (!io.hints.empty() || io.method == hdf5::Method::mpiio)) {
    process.start_mpi_io();
    if (!communicator.uses_mpi())
      tell("note: MPI-IO and its hints are not used, since KINDLING_MPI is off");
  }
  process.start_kokkos();
  if (request.mode != detail::JobRequest::Mode::print) return run_and_sum_up(job, process);
  communicator.on_root([&] {
    if (!request.deck.seed) std::cerr << "seed " << job.seed() << '\n';
    std::cout << job.printed();
  });
  return ExitStatus::done;
}

namespace {

detail::Reading reading_of(const detail::Command& command, int ranks) {
  using hdf5::Method;
  detail::Reading reading{
      .method = command.flags.read("method", detail::parse_method).value_or(Method::automatic),
      .collective = command.has("collective"),
      .grid = command.flags.shape("grid").value_or(Shape()),
      .shift = command.flags.read("shift", detail::parse_positive).value_or(0)};
  if (reading.collective && reading.method == Method::automatic) reading.method = Method::mpiio;
  if (reading.collective && reading.method != Method::mpiio)
    detail::fail("--collective", "needs the method mpiio");
  reading.drops_cache = command.has("drop_cache") || !command.has("method") ||
                        reading.method == Method::automatic || reading.method == Method::direct;
  if (command.has("shift") && reading.shift % ranks == 0) {
    detail::fail("--shift", reading.shift, " is a multiple of the number of ranks, ", ranks,
                 ", so each would read its own share");
  }
  return reading;
}

detail::VerifyRequest verify_request(const detail::Command& command, int ranks) {
  if (command.operands.size() != 1)
    detail::fail("verify", "expected one file, got ", command.operands.size());
  const Device device = command.flags.read("device", detail::parse_device).value_or(Device());
  if (device.is_meta()) detail::fail("--device", "meta makes no values to compare");
  return {command.operands[0], device, reading_of(command, ranks), command.has("digests")};
}

/// Ends early with a run that finds a fault.
detail::Verification verify_repeatedly(detail::VerifyRequest request, std::int64_t repeats,
                                       bool quiet, const detail::Communicator& communicator,
                                       detail::Timings& timings) {
  while (true) {
    Progress progress(communicator.is_root() && !quiet);
    request.reading.progress = std::ref(progress);
    detail::Verification done = detail::verify_file(request, communicator);
    timings.add(done.work);
    const std::int64_t wrong =
        communicator.reduced(detail::count_verdicts(done.verdicts).wrong, MPI_MAX);
    if (wrong > 0 || timings.runs() == repeats) return done;
  }
}

}  // namespace

ExitStatus run_verify(const detail::Command& command, Process& process) {
  const detail::Communicator& communicator = process.communicator();
  const auto report = command.flags.text("report");
  detail::VerifyRequest request;
  std::int64_t repeats = 1;
  communicator.throw_on_all_if_any_fails([&] {
    request = verify_request(command, communicator.size());
    choose_kernels(command);
    repeats = command.flags.read("repeat", detail::parse_positive).value_or(1);
    if (report && communicator.is_root())
      detail::require_safe_to_report(*report, {request.path}, command.has("force"));
  });
  communicator.require_same(
      "command line", "what to do",
      detail::concat(repeats, ' ', request.reading.shift, ' ', request.reading.drops_cache,
                     request.by_digests, request.reading.collective, request.reading.grid,
                     detail::name_of(request.reading.method)));
  if (request.reading.method == hdf5::Method::mpiio) process.start_mpi_io();
  process.start_kokkos(request.device.is_gpu() ? Process::Need::kokkos : Process::Need::host_only);
  detail::Timings timings(detail::Timings::Work::read);
  auto verification =
      verify_repeatedly(request, repeats, command.has("quiet"), communicator, timings);
  const detail::RunInfo run_info = process.run_info();

  std::vector<detail::Verdict>& verdicts = verification.verdicts;
  detail::VerdictCounts counts;
  communicator.on_root([&] {
    detail::add_differences(verdicts, detail::differences_from_own_deck(request.path));
    for (const detail::Verdict& verdict : verdicts) {
      if (verdict.fault)
        tell("MISMATCH in " + detail::in_quotes(verdict.name) + ": " + *verdict.fault);
    }
    counts = detail::count_verdicts(verdicts);
    if (counts.unchecked == std::ssize(verdicts))
      detail::fail(request.path,
                   "nothing could be checked: no dataset has Kindling's recipe or digest");
    if (!command.has("quiet")) std::cout << detail::verdicts_text(request, verification, timings);
    if (report)
      detail::write_text_file(*report,
                              detail::verdicts_json(request, verification, timings, run_info));
  });
  return communicator.reduced(counts.wrong, MPI_MAX) == 0 ? ExitStatus::done : ExitStatus::failed;
}

namespace {

detail::InspectRequest inspect_request(const detail::Command& command) {
  const auto& operands = command.operands;
  if (operands.empty() || operands.size() > 2)
    detail::fail("inspect", "expected a file, and perhaps a tensor in it");
  detail::InspectRequest request{
      .path = operands[0],
      .within = operands.size() == 2 ? operands[1] : "",
      .slice = command.flags.text("slice"),
      .slice_term = "--slice",
      .lists_slice = command.has("json"),
      .with_heat_maps = command.has("plot"),
      .with_statistics = !command.has("no_statistics"),
      .scale = command.has("log") ? detail::Scale::logarithmic : detail::Scale::linear};
  using Histograms = detail::InspectRequest::Histograms;
  if (!command.has("json") && !command.has("plot")) request.histograms = Histograms::if_single;
  if (command.has("no_histogram")) request.histograms = Histograms::none;
  if (command.has("no_histogram") && command.has("plot") && request.with_statistics)
    detail::fail("--no-histogram", "contradicts --plot; for heat maps alone, use --no-statistics");
  const auto colon = request.path.find(":/");
  if (colon != std::string::npos && request.within.empty() && !detail::path_exists(request.path)) {
    request.within = request.path.substr(colon + 1);
    request.path.resize(colon);
  }
  return request;
}

detail::InspectedFile inspect_with_progress(detail::InspectRequest request,
                                            const detail::Communicator& communicator) {
  Progress progress(communicator.is_root());
  request.progress = std::ref(progress);
  return detail::inspect_file(request, communicator);
}

}  // namespace

ExitStatus run_inspect(const detail::Command& command, Process& process) {
  const detail::Communicator& communicator = process.communicator();
  const auto plot = command.flags.text("plot");
  detail::InspectRequest request;
  communicator.throw_on_all_if_any_fails([&] {
    request = inspect_request(command);
    const auto is_own = [](const std::string& path) { return detail::is_own_plot(path); };
    if (plot && communicator.is_root())
      detail::require_safe_to_write("--plot", *plot, {request.path},
                                    {is_own, command.has("force"), "--force"});
    if (plot && !detail::plain_name(*plot).ends_with(".svg"))
      detail::fail("--plot", "draws SVG, so name the file .svg, not ", detail::in_quotes(*plot));
  });
  communicator.require_same("command line", "what to do",
                            detail::concat(request.with_statistics, command.has("log"),
                                           static_cast<int>(request.histograms)));
  process.start_threads();
  const detail::InspectedFile file = inspect_with_progress(request, communicator);
  communicator.on_root([&] {
    // Open MPI 5's launcher can move part of a line from standard output to standard error, if
    // both are written at once. The JSON holds these messages anyway.
    if (!command.has("json") || !communicator.uses_mpi()) {
      std::ranges::for_each(file.warnings, tell);
      if (file.damaged) tell("some datasets could not be read");
    }
    std::cout << (command.has("json") ? detail::inspection_json(file)
                                      : detail::inspection_text(file));
    if (plot) detail::write_text_file(*plot, detail::inspection_svg(file, request.scale));
  });
  return communicator.reduced<std::int64_t>(file.damaged, MPI_MAX) != 0 ? ExitStatus::failed
                                                                        : ExitStatus::done;
}

std::string write_sidecar(const std::string& path, bool force) {
  const hdf5::XdmfReport report = detail::write_sidecar(path, force, "--force");
  std::map<std::string, std::vector<std::string>> by_reason;
  for (const auto& [name, reason] : report.left_out) by_reason[reason].push_back(name);
  for (const auto& [reason, names] : by_reason) {
    tell(detail::concat("the XDMF file leaves out ", detail::in_quotes(names[0]),
                        names.size() > 1 ? detail::concat(" and ", names.size() - 1, " more") : "",
                        ": ", reason));
  }
  return report.path;
}

ExitStatus run_xdmf(const detail::Command& command, Process& process) {
  process.communicator().on_root([&] {
    if (command.operands.size() != 1)
      detail::fail("xdmf", "expected one file, got ", command.operands.size());
    const std::string sidecar = write_sidecar(command.operands[0], command.has("force"));
    if (sidecar.empty())
      detail::fail(command.operands[0],
                   "has no dataset that a viewer can show, so there is no XDMF file");
    std::cout << detail::printable(sidecar) << '\n';
  });
  return ExitStatus::done;
}

}  // namespace kindling::app

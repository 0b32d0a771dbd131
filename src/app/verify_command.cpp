// `kindling verify`: checks a file, timing the read, and prints the verdicts.

#include <iostream>

#include "analysis/verdicts.hpp"
#include "app/commands.hpp"
#include "app/progress.hpp"
#include "base/names.hpp"
#include "deck/deck.hpp"
#include "deck/stored_deck.hpp"
#include "deck/typed_values.hpp"
#include "hdf5/side_file.hpp"

namespace kindling::app {
namespace {

detail::VerifyRequest verify_request(const detail::Command& command) {
  if (command.operands.size() != 1)
    detail::fail("verify", "expected one file, got ", command.operands.size());
  const Device device = command.flags.read("device", detail::parse_device).value_or(Device());
  if (device.is_meta()) detail::fail("--device", "meta makes no values to compare");
  return {.path = command.operands[0],
          .device = device,
          .reading = {.shift = command.flags.read("shift", detail::parse_positive).value_or(0)},
          .drops_cache = command.has("drop_cache")};
}

/// Ends early with a run that finds a fault.
std::vector<detail::Verdict> verify_repeatedly(detail::VerifyRequest request, std::int64_t repeats,
                                               bool quiet, const detail::Team& team,
                                               detail::Timings& timings) {
  while (true) {
    Progress progress(team.is_first() && !quiet);
    request.reading.progress = std::ref(progress);
    detail::Verification done = detail::verify_file(request, team);
    timings.add(done.work);
    const std::int64_t wrong = team.reduced(detail::count_verdicts(done.verdicts).wrong, MPI_MAX);
    if (wrong > 0 || timings.runs() == repeats) return std::move(done.verdicts);
  }
}

}  // namespace

ExitStatus run_verify(const detail::Command& command, Process& process) {
  const detail::Team& team = process.team();
  const auto report = command.flags.text("report");
  detail::VerifyRequest request;
  std::int64_t repeats = 1;
  team.agree([&] {
    request = verify_request(command);
    repeats = command.flags.read("repeat", detail::parse_positive).value_or(1);
    if (report && team.is_first())
      detail::require_safe_to_report(*report, {request.path}, command.has("force"));
    if (command.has("shift") && request.reading.shift % team.size() == 0) {
      detail::fail("--shift", request.reading.shift, " is a multiple of the number of ranks, ",
                   team.size(), ", so each would read its own share");
    }
  });
  team.require_same("command line", "what to do",
                    detail::concat(repeats, ' ', request.reading.shift, ' ', request.drops_cache));
  process.start_kokkos(request.device.is_gpu() ? Process::Need::kokkos : Process::Need::host_only);
  detail::Timings timings(detail::Timings::Work::read);
  auto verdicts = verify_repeatedly(request, repeats, command.has("quiet"), team, timings);
  const detail::Circumstances circumstances = process.circumstances();

  detail::VerdictCounts counts;
  team.on_first([&] {
    detail::add_differences(verdicts, detail::differences_from_own_deck(request.path));
    for (const detail::Verdict& verdict : verdicts) {
      if (verdict.fault)
        tell("MISMATCH in " + detail::in_quotes(verdict.name) + ": " + *verdict.fault);
    }
    counts = detail::count_verdicts(verdicts);
    if (counts.unchecked == std::ssize(verdicts))
      detail::fail(request.path,
                   "nothing could be checked: no dataset has Kindling's recipe or digest");
    if (!command.has("quiet")) std::cout << detail::verdicts_text(request.path, verdicts, timings);
    if (report)
      detail::write_text_file(*report,
                              detail::verdicts_json(request, verdicts, timings, circumstances));
  });
  return team.reduced(counts.wrong, MPI_MAX) == 0 ? ExitStatus::done : ExitStatus::failed;
}

}  // namespace kindling::app

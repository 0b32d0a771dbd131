// `kindling verify`: checks a file, and prints the verdicts.

#include <iostream>

#include "analysis/verdicts.hpp"
#include "app/commands.hpp"
#include "base/names.hpp"
#include "deck/deck.hpp"
#include "deck/stored_deck.hpp"

namespace kindling::app {

ExitStatus run_verify(const detail::Command& command, Process& process) {
  const detail::Team& team = process.team();
  Device device;
  team.agree([&] {
    if (command.operands.size() != 1)
      detail::fail("verify", "expected one file, got ", command.operands.size());
    device = command.flags.read("device", detail::parse_device).value_or(device);
    if (device.is_meta()) detail::fail("--device", "meta makes no values to compare");
  });
  const std::string& path = command.operands[0];
  process.start_kokkos(device.is_gpu() ? Process::Need::kokkos : Process::Need::host_only);
  std::vector<detail::Verdict> verdicts = detail::verify_file(path, team, device);

  detail::VerdictCounts counts;
  team.on_first([&] {
    for (const std::string& name : detail::missing_tensors(path))
      verdicts.push_back({.name = name, .fault = "the file's deck lists it, but it is not there"});
    for (const detail::Verdict& verdict : verdicts) {
      if (verdict.fault)
        tell("MISMATCH in " + detail::in_quotes(verdict.name) + ": " + *verdict.fault);
    }
    counts = detail::count_verdicts(verdicts);
    if (counts.unchecked == std::ssize(verdicts))
      detail::fail(path, "nothing could be checked: no dataset has Kindling's recipe or digest");
    if (!command.has("quiet")) std::cout << detail::verdicts_text(path, verdicts);
  });
  return team.reduced(counts.wrong, MPI_MAX) == 0 ? ExitStatus::done : ExitStatus::failed;
}

}  // namespace kindling::app

#include <iostream>

#include "app/commands.hpp"
#include "app/deck_recipes.hpp"
#include "io/verify.hpp"

namespace kindling::app {

ExitStatus run_verify(const Command& command, Process& process) {
  using Check = detail::Verdict::Check;
  const detail::Team& team = process.team();
  team.agree([&] {
    if (command.operands.size() != 1)
      fail("verify", "expected one file, got ", command.operands.size());
  });
  const std::string& path = command.operands[0];
  process.start_kokkos();
  std::vector<detail::Verdict> verdicts = detail::verify_file(path, team);

  std::int64_t failed = 0;
  team.on_first([&] {
    for (const std::string& name : missing_tensors(path))
      verdicts.push_back({.name = name, .fault = "the file's deck lists it, but it is not there"});
    std::int64_t counts[3] = {};
    std::vector<std::vector<std::string>> rows;
    for (const detail::Verdict& verdict : verdicts) {
      const bool passed = verdict.fault.empty();
      ++(passed ? counts[static_cast<int>(verdict.check)] : failed);
      if (!passed)
        std::cerr << printable(concat("kindling: MISMATCH in ", in_quotes(verdict.name), ": ",
                                      verdict.fault))
                  << '\n';
      rows.push_back({printable(verdict.name),
                      !passed ? "FAILED"
                      : verdict.check == Check::values
                          ? "ok: every value regenerated"
                          : (verdict.check == Check::digest ? "ok: digest only, since "
                                                            : "not checked, since ") +
                                verdict.limit});
    }
    if (failed + counts[1] + counts[2] == 0)
      fail(path, "nothing could be checked: no dataset has Kindling's recipe or digest");
    if (command.has("quiet")) return;
    std::cout << table(rows, "ll") << printable(path) << (failed == 0 ? " verified: " : " FAILED: ")
              << counts[2] << " regenerated, " << counts[1] << " by digest only, " << counts[0]
              << " not checked, " << failed << " wrong\n";
  });
  return team.reduced(failed, MPI_MAX) == 0 ? ExitStatus::done : ExitStatus::failed;
}

}  // namespace kindling::app

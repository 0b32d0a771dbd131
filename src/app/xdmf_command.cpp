// `kindling xdmf`: adds a sidecar to a file.

#include <iostream>
#include <map>

#include "app/commands.hpp"
#include "base/names.hpp"
#include "base/unicode.hpp"
#include "hdf5/xdmf.hpp"

namespace kindling::app {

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
  process.team().on_first([&] {
    if (command.operands.size() != 1)
      detail::fail("xdmf", "expected one file, got ", command.operands.size());
    std::cout << detail::printable(write_sidecar(command.operands[0], command.has("force")))
              << '\n';
  });
  return ExitStatus::done;
}

}  // namespace kindling::app

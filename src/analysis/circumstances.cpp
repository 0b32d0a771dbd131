// Counts the nodes, and asks the system about itself.

#include "analysis/circumstances.hpp"

#include <fmt/chrono.h>
#include <sys/utsname.h>

#include <fstream>
#include <kindling/backend/runtime.hpp>
#include <nlohmann/json.hpp>

#include "analysis/about.hpp"
#include "backend/simd.hpp"
#include "base/system_memory.hpp"
#include "base/text.hpp"
#include "hdf5/side_file.hpp"

namespace kindling::detail {
namespace {

constexpr int report_version = 1;

/// Linux names no model of an Arm processor.
std::string processor_model(const std::string& architecture) {
  std::ifstream processors("/proc/cpuinfo");
  for (std::string line; std::getline(processors, line);) {
    if (line.starts_with("model name"))
      return std::string(trimmed(line.substr(line.find(':') + 1)));
  }
  return architecture;
}

std::string date_before(double seconds) {
  return fmt::format("{:%FT%TZ}",
                     fmt::gmtime(std::time(nullptr) - static_cast<std::time_t>(seconds)));
}

}  // namespace

Circumstances circumstances_of(const Team& team, std::vector<std::string> command_line, int threads,
                               double wall_seconds) {
  std::int64_t leads_node = 0;
  std::int64_t on_node = 0;
  team.with_node([&](const Team& node) {
    leads_node = node.is_first() ? 1 : 0;
    on_node = node.size();
  });
  return {.command_line = std::move(command_line),
          .wall_seconds = wall_seconds,
          .ranks = team.size(),
          .threads = threads,
          .nodes = team.reduced(leads_node, MPI_SUM),
          .ranks_per_node = team.reduced(on_node, MPI_MAX),
          .peak_resident_bytes = team.reduced(peak_resident_bytes(), MPI_MAX)};
}

void require_safe_to_report(const std::string& path, const std::vector<std::string>& precious,
                            bool force) {
  const auto is_report = [](const std::string& file) {
    return starts_like(file, R"(\{\s*"report_version": *[0-9]+,\s*"kindling_version")");
  };
  require_safe_to_write("--report", path, precious, {is_report, force, "--force"});
}

Json json_of(const Circumstances& circumstances) {
  utsname system{};
  uname(&system);
  return {{"report_version", report_version},
          {"kindling_version", version()},
          {"date", date_before(circumstances.wall_seconds)},
          {"command_line", circumstances.command_line},
          {"host", std::string(system.nodename)},
          {"processor", processor_model(system.machine)},
          {"simd", simd_target()},
          {"compiler", compiler_name()},
          {"libraries", library_versions()},
          {"nodes", circumstances.nodes},
          {"ranks", circumstances.ranks},
          {"ranks_per_node", circumstances.ranks_per_node},
          {"threads", circumstances.threads},
          {"wall_seconds", circumstances.wall_seconds},
          {"peak_resident_bytes", circumstances.peak_resident_bytes}};
}

}  // namespace kindling::detail

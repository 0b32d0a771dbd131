// Asks the libraries for their versions, and the system about itself.

#include "inspect/run_info.hpp"

#include <fmt/chrono.h>
#include <sys/utsname.h>

#include <algorithm>
#include <fstream>
#include <kindling/backend/runtime.hpp>
#include <nlohmann/json.hpp>

#include "backend/runtime.hpp"
#include "backend/simd.hpp"
#include "core/display.hpp"
#include "core/error.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "hdf5/format.hpp"
#include "hdf5/side_file.hpp"

namespace kindling::detail {

namespace {

std::string mpi_name() {
  char description[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int length = 0;
  MPI_Get_library_version(description, &length);
  std::string name = split(description, ",\n")[0];
  std::replace(name.begin(), name.end(), '\t', ' ');
  return name;
}

}  // namespace

std::string compiler_name() {
#ifdef __clang__
  return __VERSION__;
#else
  return "GCC " __VERSION__;
#endif
}

Json library_versions() {
  return {{"kokkos", kokkos_version()},
          {"kokkos_backends", kokkos_backends()},
          {"mpi", mpi_name()},
          {"hdf5", h5::library_version()}};
}

std::string about_text(const Communicator& communicator, int threads, bool has_device) {
  std::string devices;
  for (const Device device : available_devices()) devices += concat(device, ", ");
  return table({{"Kindling", std::string(version())},
                {"File format", concat(format_version)},
                {"Kokkos", kokkos_version()},
                {"Backends", kokkos_backends()},
                {"Devices", devices + (has_device ? "meta" : "meta (no GPU is visible here)")},
                {"SIMD target", simd_target()},
                {"Ranks", concat(communicator.size())},
                {"Threads", concat(threads)},
                {"MPI", mpi_name()},
                {"HDF5", h5::library_version() + ", parallel"},
                {"Compiler", __VERSION__}},
               "ll");
}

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

RunInfo gather_run_info(const Communicator& communicator, std::vector<std::string> command_line,
                        int threads, double wall_seconds) {
  std::int64_t leads_node = 0;
  std::int64_t on_node = 0;
  communicator.with_node([&](const Communicator& node) {
    leads_node = node.is_root() ? 1 : 0;
    on_node = node.size();
  });
  return {.command_line = std::move(command_line),
          .wall_seconds = wall_seconds,
          .ranks = communicator.size(),
          .threads = threads,
          .nodes = communicator.reduced(leads_node, MPI_SUM),
          .ranks_per_node = communicator.reduced(on_node, MPI_MAX),
          .peak_resident_bytes = communicator.reduced(peak_resident_bytes(), MPI_MAX)};
}

void require_safe_to_report(const std::string& path, const std::vector<std::string>& precious,
                            bool force) {
  const auto is_report = [](const std::string& file) {
    return starts_like(file, R"(\{\s*"report_version": *[0-9]+,\s*"kindling_version")");
  };
  require_safe_to_write("--report", path, precious, {is_report, force, "--force"});
}

Json json_of(const RunInfo& run_info) {
  utsname system{};
  uname(&system);
  return {{"report_version", report_version},
          {"kindling_version", version()},
          {"date", date_before(run_info.wall_seconds)},
          {"command_line", run_info.command_line},
          {"host", host_name()},
          {"processor", processor_model(system.machine)},
          {"simd", simd_target()},
          {"compiler", compiler_name()},
          {"libraries", library_versions()},
          {"nodes", run_info.nodes},
          {"ranks", run_info.ranks},
          {"ranks_per_node", run_info.ranks_per_node},
          {"threads", run_info.threads},
          {"wall_seconds", run_info.wall_seconds},
          {"peak_resident_bytes", run_info.peak_resident_bytes}};
}

std::string_view name_of_kernels(Device device) {
  return kernels_names[static_cast<int>(kernels_on(exec_space_for(device)))];
}

}  // namespace kindling::detail

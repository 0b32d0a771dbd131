// Asks each library for its version.

#include "analysis/about.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "backend/runtime.hpp"
#include "backend/simd.hpp"
#include "base/display.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "hdf5/format.hpp"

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

std::string about_text(const Team& team, int threads, bool has_device) {
  std::string devices;
  for (const Device device : available_devices()) devices += concat(device, ", ");
  return table({{"Kindling", std::string(version())},
                {"File format", concat(format_version)},
                {"Kokkos", kokkos_version()},
                {"Backends", kokkos_backends()},
                {"Devices", devices + (has_device ? "meta" : "meta (no GPU is visible here)")},
                {"SIMD target", simd_target()},
                {"Ranks", concat(team.size())},
                {"Threads", concat(threads)},
                {"MPI", mpi_name()},
                {"HDF5", h5::library_version() + ", parallel"},
                {"Compiler", __VERSION__}},
               "ll");
}

}  // namespace kindling::detail

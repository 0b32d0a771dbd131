// Asks each library for its version.

#include "analysis/about.hpp"

#include <algorithm>

#include "backend/runtime.hpp"
#include "backend/simd.hpp"
#include "base/display.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "hdf5/format.hpp"

namespace kindling::detail {

std::string about_text(const Team& team, int threads, bool has_device) {
  char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int length = 0;
  MPI_Get_library_version(mpi, &length);
  std::string mpi_name = split(mpi, ",\n")[0];
  std::replace(mpi_name.begin(), mpi_name.end(), '\t', ' ');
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
                {"MPI", mpi_name},
                {"HDF5", h5::library_version() + ", parallel"},
                {"Compiler", __VERSION__}},
               "ll");
}

}  // namespace kindling::detail

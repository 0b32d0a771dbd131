#include <iostream>

#include "app/commands.hpp"
#include "core/backend.hpp"
#include "core/simd.hpp"
#include "io/dataset.hpp"

namespace kindling::app {

ExitStatus run_info(Process& process) {
  const bool has_device =
      process.team().reduced<std::int64_t>(process.can_start_kokkos() ? 1 : 0, MPI_MIN) != 0;
  if (has_device) process.start_kokkos();
  if (!process.team().is_first()) return ExitStatus::done;
  char mpi[MPI_MAX_LIBRARY_VERSION_STRING] = "";
  int length = 0;
  MPI_Get_library_version(mpi, &length);
  std::string mpi_name = split(mpi, ",\n")[0];
  std::replace(mpi_name.begin(), mpi_name.end(), '\t', ' ');
  std::string devices;
  for (const Device device : available_devices()) devices += concat(device, ", ");
  std::cout << table(
      {{"Kindling", std::string(version())},
       {"File format", concat(detail::format_version)},
       {"Kokkos", detail::kokkos_version()},
       {"Backends", detail::kokkos_backends()},
       {"Devices", devices + (has_device ? "meta" : "meta (no GPU is visible here)")},
       {"SIMD target", detail::simd_target()},
       {"Ranks", concat(process.team().size())},
       {"Threads", concat(process.threads())},
       {"MPI", mpi_name},
       {"HDF5", detail::h5::library_version() + ", parallel"},
       {"Compiler", __VERSION__}},
      "ll");
  return ExitStatus::done;
}

}  // namespace kindling::app

// `kindling info`: prints what the build is made of.

#include <iostream>

#include "analysis/about.hpp"
#include "app/commands.hpp"

namespace kindling::app {

ExitStatus run_info(Process& process) {
  const detail::Team& team = process.team();
  const bool has_device =
      team.reduced<std::int64_t>(process.can_start_kokkos() ? 1 : 0, MPI_MIN) != 0;
  if (has_device) process.start_kokkos();
  if (team.is_first()) std::cout << detail::about_text(team, process.threads(), has_device);
  return ExitStatus::done;
}

}  // namespace kindling::app

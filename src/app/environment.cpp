// Reads the environment, and adds defaults for Open MPI to it.

#include "app/environment.hpp"

#include <cstdlib>

namespace kindling::app {

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void prepare_open_mpi() {
  // Open MPI's other collective writers lose data silently when the disk fills.
  setenv("OMPI_MCA_fcoll", "individual", 0);
  // Alone, or with all ranks on one node, there is no daemon to start and no network to probe.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  const bool is_launched =
      !(environment("PMIX_RANK") + environment("PMI_RANK") + environment("SLURM_PROCID")).empty();
  const std::string ranks = environment("OMPI_COMM_WORLD_SIZE");
  if (ranks.empty() ? !is_launched : ranks == environment("OMPI_COMM_WORLD_LOCAL_SIZE"))
    setenv("OMPI_MCA_pml", "ob1", 0);
}

}  // namespace kindling::app

// The program's environment variables.

#pragma once

#include <string>

namespace kindling::app {

/// Empty if it is not set.
std::string environment(const char* name);

/// Chooses among the components of Open MPI, where the user has not. Before MPI_Init.
void prepare_open_mpi();

}  // namespace kindling::app

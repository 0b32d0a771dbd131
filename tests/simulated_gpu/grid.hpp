// Running all the threads of a launch.

#pragma once

#include "machine.hpp"

namespace simulated {

void run_grid(const Translated& kernel, char** arguments, Triple grid, Triple block);

}  // namespace simulated

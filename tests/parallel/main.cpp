// Runs the parallel tests on any number of ranks, once on each device.

#include "ranks.hpp"

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  int status = 0;
  {
    const kd::ScopeGuard guard(argc, argv);
    for (const kd::Device device : kd::available_devices()) {
      kd::set_default_device(device);
      status |= RUN_ALL_TESTS();
    }
  }
  MPI_Finalize();
  return status;
}

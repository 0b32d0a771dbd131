// Runs the library's tests once on each device.

#include "support.hpp"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const kd::ScopeGuard guard(argc, argv);
  int status = 0;
  for (const kd::Device device : kd::available_devices()) {
    kd::set_default_device(device);
    status |= RUN_ALL_TESTS();
  }
  return status;
}

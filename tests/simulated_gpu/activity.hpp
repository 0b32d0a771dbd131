// What the simulated device has been asked to do, for tests of how much work a call makes.

#pragma once

#include <cstdint>

namespace simulated {

struct Activity {
  std::int64_t launches = 0;
  std::int64_t threads = 0;
  std::int64_t allocations = 0;
  std::int64_t bytes_allocated = 0;
  /// Calls that make the host wait for the device. Freeing memory is one.
  std::int64_t waits = 0;
  std::int64_t bytes_to_host = 0;
  std::int64_t bytes_to_device = 0;
};

/// Since it was last reset. With SIMULATED_GPU_REPORT set, it is printed at exit.
extern Activity activity;

}  // namespace simulated

// Memory on any device.

#pragma once

#include <cstddef>
#include <cstdint>
#include <kindling/backend/device.hpp>
#include <memory>
#include <string_view>

namespace kindling::detail {

struct Placement {
  Device device{};
  bool pinned = false;
  /// For the results of operations, which come and go in loops: the pages of a dead one will do.
  bool reuses_pages = false;
};

/// Memory with its owner.
struct Allocation {
  std::shared_ptr<void> owner;
  std::byte* data = nullptr;
  std::int64_t bytes = 0;
  /// New pages from the system: they read as zero, and the thread that first writes one gets it.
  bool untouched = false;
  /// GPU memory on which work for a dead tensor may still be queued, on the default instance.
  bool recycled = false;
};

Allocation allocate(std::string_view function, std::int64_t bytes, Placement placement);

/// Makes new memory safe to use from any execution space instance.
void settle(const Allocation& allocation);

/// Faults in an untouched allocation from the threads that will later work on each part.
void touch_pages(const Allocation& allocation);

}  // namespace kindling::detail

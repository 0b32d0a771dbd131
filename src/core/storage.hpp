#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <kindling/core/device.hpp>
#include <memory>
#include <string_view>

namespace kindling::detail {

struct Placement {
  Device device{};
  bool pinned = false;
};

/// Memory with its owner.
struct Block {
  std::shared_ptr<void> owner;
  std::byte* data = nullptr;
  std::int64_t bytes = 0;
  /// New pages from the system: they read as zero, and the thread that first writes one gets it.
  bool untouched = false;
};

Block allocate(std::string_view function, std::int64_t bytes, Placement placement);

/// Faults in an untouched block from the threads that will later work on each part.
void touch_pages(const Block& block);

/// The bytes that the system, or this process's control group, could still provide.
std::int64_t available_host_memory();

/// What a tensor and its views share.
struct Storage {
  Block block;
  Placement placement;
  bool resizable = true;
  std::atomic<std::uint64_t> version = 0;
};

}  // namespace kindling::detail

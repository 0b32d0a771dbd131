// The memory behind tensors.

#pragma once

#include <atomic>
#include <cstdint>

#include "backend/allocation.hpp"

namespace kindling::detail {

/// What a tensor and its views share.
struct Storage {
  Allocation allocation;
  Placement placement;
  bool resizable = true;
  std::atomic<std::uint64_t> version = 0;
};

}  // namespace kindling::detail

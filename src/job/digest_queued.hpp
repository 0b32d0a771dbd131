// The digest of values that stay where they were made.

#pragma once

#include <kindling/backend/runtime.hpp>
#include <kindling/core/tensor.hpp>

#include "backend/memory.hpp"

namespace kindling::detail {

/// Queues its work on one executor, and copies 4 KiB to the host however large the boxes are.
class QueuedDigest {
 public:
  explicit QueuedDigest(Executor executor);

  void begin();
  /// As digest_box, for values in the executor's memory.
  void add(const void* values, DType dtype, const Shape& sizes, const Box& box);
  void end();
  /// Once the executor has done all up to end().
  std::uint64_t total() const;

 private:
  Executor executor_;
  Allocation sums_;
  Allocation sums_on_host_;
};

}  // namespace kindling::detail

// Digests values on the device that made them.

#pragma once

#include <kindling/backend/runtime.hpp>
#include <kindling/core/tensor.hpp>

#include "backend/memory.hpp"
#include "factories/recipe.hpp"

namespace kindling::detail {

/// It queues its work on one execution space instance, and copies only 4 KiB to the host.
class QueuedDigest {
 public:
  explicit QueuedDigest(ExecSpace exec_space);

  void begin();
  /// Does what digest_box does, for values in the memory of that execution space.
  void add(const void* values, DType dtype, const Shape& sizes, const Box& box);
  /// Does the same for a box of a recipe, without storing its values. It returns false, and adds
  /// nothing, unless they are consecutive reals of the default engine on a GPU.
  bool add_unstored(const Plan& plan, const Box& box);
  void end();
  /// It is valid once the instance has finished the work up to end().
  std::uint64_t total() const;

 private:
  ExecSpace exec_space_;
  Allocation sums_;
  Allocation sums_on_host_;
};

}  // namespace kindling::detail

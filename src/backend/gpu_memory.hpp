// Memory of the GPU, and host memory that it can reach.

#pragma once

#include "backend/allocation.hpp"

namespace kindling::detail {

Allocation allocate_on_gpu(std::int64_t bytes);
Allocation allocate_pinned_for_gpu(std::int64_t bytes);

/// Whether both the host and the GPU can reach this memory: whether it is pinned or managed.
bool is_shared_with_gpu(const void* data);

}  // namespace kindling::detail

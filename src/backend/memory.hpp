// Memory on any device, for tensors and for the work of one call.

#pragma once

#include <cstddef>
#include <cstdint>
#include <kindling/backend/runtime.hpp>
#include <kindling/core/device.hpp>
#include <list>
#include <memory>
#include <string_view>

#include "core/tensor.hpp"

namespace kindling::detail {

Allocation allocate(std::string_view function, std::int64_t bytes, Placement placement);

/// These leave the memory uninitialised. The sizes for the first must have passed checked_bytes.
Tensor new_strided(std::string_view function, const Shape& sizes, const Shape& strides, DType dtype,
                   Placement placement);
Tensor new_contiguous(std::string_view function, const Shape& sizes, DType dtype,
                      Placement placement);

/// Makes new memory safe to use from any execution space instance.
void wait_until_usable(const Allocation& allocation);

/// Faults in an untouched allocation from the threads that will later work on each part.
void touch_pages(const Allocation& allocation);

/// Streamed stores bypass the cache, and so need not read the memory first.
enum class Stores : std::uint8_t { cached, streamed };
/// The faster kind for writing `bytes` of host memory that starts at `data`.
Stores stores_for(const void* data, std::int64_t bytes);

/// The blocks that earlier calls on one GPU instance have used. Its work runs in order, so the next
/// call can have them without a fence.
struct SpareScratch {
  std::list<Allocation> blocks;
};

/// Temporary memory for one call, on the device of its execution space.
class Scratch {
 public:
  /// On the host it needs no Kokkos.
  Scratch(ExecSpace exec_space, std::int64_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  /// It waits for an application's GPU instance, since the memory will next be used on another.
  ~Scratch();

  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(allocation_.data);
  }

 private:
  bool take_spare(std::int64_t bytes);

  ExecSpace exec_space_;
  Allocation allocation_;
};

}  // namespace kindling::detail

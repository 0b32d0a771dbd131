// Memory for the work of one call, on its executor's device.

#pragma once

#include <kindling/backend/runtime.hpp>

#include "backend/allocation.hpp"

namespace kindling::detail {

class Scratch {
 public:
  /// On the host it needs no Kokkos.
  Scratch(Executor executor, std::int64_t bytes);
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  /// Waits for a GPU's instance, unless it is the one on which the memory will next be used.
  ~Scratch();

  template <class T = std::byte>
  T* data() const {
    return reinterpret_cast<T*>(allocation_.data);
  }

 private:
  Executor executor_;
  Allocation allocation_;
};

}  // namespace kindling::detail

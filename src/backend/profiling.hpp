// What Kindling tells Kokkos Tools, beyond what Kokkos does by itself.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/function_ref.hpp"

namespace kindling::detail {

inline constexpr const char* storage_label = "kindling::storage";

/// A Kokkos Tools region named "kindling::NAME". Costs nothing when no tool is loaded.
class Region {
 public:
  explicit Region(std::string_view name);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

 private:
  bool pushed_;
};

/// Tells Kokkos Tools of host memory that does not come from Kokkos' allocator.
void announce_host_memory(const void* data, std::int64_t bytes, bool allocated);

/// Runs `work` on the calling thread, and tells Kokkos Tools of it as a kernel.
void run_as_kernel(const std::string& label, FunctionRef<void()> work);

}  // namespace kindling::detail

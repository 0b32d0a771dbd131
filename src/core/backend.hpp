#pragma once

// What the rest of the library needs of Kokkos, without its headers.

#include <cstdint>
#include <kindling/core/device.hpp>
#include <kindling/core/runtime.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/function_ref.hpp"

namespace kindling::detail {

/// Throws unless Kokkos is between initialize and finalize.
void require_kokkos(std::string_view function);

std::string kokkos_version();
/// The names of the execution spaces in use, the host's first.
std::string kokkos_backends();
int host_concurrency();

/// The kind of GPU that Kokkos was built for.
std::optional<DeviceType> built_gpu();
/// How many GPUs the process can see. Works before Kokkos starts, and without a driver.
int visible_gpus();
/// The GPU that Kokkos runs on, or -1 before it starts.
int active_gpu();

inline Executor executor_for(Device device) {
  return {device.is_gpu() ? Executor::Kind::gpu : Executor::Kind::host};
}

void fence(Executor executor);

/// Queues a copy from, to or within the GPU's memory.
void queue_gpu_copy(Executor executor, void* to, const void* from, std::int64_t bytes);

/// An execution space instance of its own, so that its work overlaps that of others.
class Queue {
 public:
  explicit Queue(Device device);
  Executor executor() const { return {kind_, instance_.get()}; }

 private:
  Executor::Kind kind_;
  std::shared_ptr<const void> instance_;
};

/// Gives each host thread one run of [0, items), in StandardFloatMode. Work of few `bytes` stays on
/// the calling thread.
void split_among_threads(Executor executor, const std::string& label, std::int64_t items,
                         std::int64_t bytes, FunctionRef<void(std::int64_t, std::int64_t)> body);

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
void announce_host_block(const void* data, std::int64_t bytes, bool allocated);

/// Memory of the GPU, or host memory pinned for it.
std::shared_ptr<void> allocate_through_kokkos(std::int64_t bytes, bool pinned);

}  // namespace kindling::detail

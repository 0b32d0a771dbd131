// The build's GPU, without Kokkos' headers: finding it, waiting for it, and copying.

#pragma once

#include <cstdint>
#include <kindling/backend/device.hpp>
#include <kindling/backend/runtime.hpp>
#include <memory>
#include <optional>

namespace kindling::detail {

/// The kind of GPU that Kokkos was built for.
std::optional<DeviceType> built_gpu();
/// How many GPUs the process can see. Works before Kokkos starts, and without a driver.
int visible_gpus();
/// The number of the GPU that Kokkos runs on, once it does.
std::optional<int> active_gpu();

inline Executor executor_for(Device device) {
  return {device.is_gpu() ? Executor::Kind::gpu : Executor::Kind::host};
}

inline Device device_of(Executor executor) {
  return executor.kind == Executor::Kind::gpu ? available_devices().back() : Device();
}

/// Waits for an executor of the GPU. The host's work is done by the time that its call returns.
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

}  // namespace kindling::detail

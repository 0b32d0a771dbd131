// Finds the GPU, waits for it, and copies its memory, through Kokkos.

#include "backend/gpu.hpp"

#include "backend/runtime.hpp"
#include "backend/spaces.hpp"

namespace kindling::detail {

std::optional<DeviceType> built_gpu() {
#if defined(KOKKOS_ENABLE_CUDA)
  return DeviceType::cuda;
#elif defined(KOKKOS_ENABLE_HIP)
  return DeviceType::hip;
#else
  return std::nullopt;
#endif
}

int visible_gpus() {
  int count = 0;
#if defined(KOKKOS_ENABLE_CUDA)
  if (cudaGetDeviceCount(&count) != cudaSuccess) return 0;
#elif defined(KOKKOS_ENABLE_HIP)
  if (hipGetDeviceCount(&count) != hipSuccess) return 0;
#endif
  return count;
}

std::optional<int> active_gpu() {
  return kokkos_is_running() ? std::optional(Kokkos::device_id()) : std::nullopt;
}

void fence(Executor executor) {
  if (executor.kind != Executor::Kind::gpu) return;
  instance_of<GpuExec>(executor).fence("kindling::fence");
}

void queue_gpu_copy(Executor executor, void* to, const void* from, std::int64_t bytes) {
  // Unified addressing tells the runtime which side is where, so both pass as device Views.
  const Borrowed<std::byte*, GpuExec> target(static_cast<std::byte*>(to), bytes);
  const Borrowed<const std::byte*, GpuExec> source(static_cast<const std::byte*>(from), bytes);
  Kokkos::deep_copy(instance_of<GpuExec>(executor), target, source);
}

Queue::Queue(Device device) : kind_(executor_for(device).kind) {
#ifdef KINDLING_HAS_GPU
  if (!device.is_gpu()) return;
  fence({kind_});
  instance_ = std::make_shared<GpuExec>(
      Kokkos::Experimental::partition_space(GpuExec(), std::vector<int>{1})[0]);
#endif
}

}  // namespace kindling::detail

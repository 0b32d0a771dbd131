// For kernel files: the only place where a run-time device becomes an execution space.

#pragma once

#include <Kokkos_Core.hpp>
#include <string>

#include "backend/gpu.hpp"
#include "backend/threads.hpp"

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define KINDLING_HAS_GPU
#endif

namespace kindling::detail {

using HostExec = Kokkos::DefaultHostExecutionSpace;
#ifdef KINDLING_HAS_GPU
using GpuExec = Kokkos::DefaultExecutionSpace;
#else
using GpuExec = HostExec;
static_assert(std::is_same_v<Kokkos::DefaultExecutionSpace, HostExec>,
              "kindling: the only GPU backends are CUDA and HIP");
#endif

template <class Exec>
inline constexpr bool is_host = std::is_same_v<Exec, HostExec>;

template <class Exec>
Exec instance_of(Executor executor) {
  return executor.instance != nullptr ? *static_cast<const Exec*>(executor.instance) : Exec();
}

template <class Visitor>
void visit_space(Executor executor, const Visitor& visitor) {
  if (executor.kind == Executor::Kind::gpu) {
    visitor(instance_of<GpuExec>(executor));
  } else {
    visitor(instance_of<HostExec>(executor));
  }
}

/// Storage as kernels see it. A managed View would abort if it outlived Kokkos::finalize.
template <class Data, class Exec, class Layout = Kokkos::LayoutRight>
using Borrowed = Kokkos::View<Data, Layout, Kokkos::Device<Exec, typename Exec::memory_space>,
                              Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

/// Kokkos' loop around a kernel takes half the instructions if it counts in 32 bits.
template <class Kernel>
struct Batch {
  static constexpr std::int64_t most_items = std::int64_t{1} << 30;
  std::int64_t first;
  Kernel kernel;
  KOKKOS_FUNCTION void operator()(std::uint32_t item) const { kernel(first + item); }
};

/// Queues kernel(item) for each of [0, items).
template <class Kernel>
void launch_on_gpu(Executor executor, const std::string& label, std::int64_t items,
                   const Kernel& kernel) {
  // Passed through constant memory instead, a kernel would wait for the launch before it.
  constexpr auto as_argument = Kokkos::Experimental::WorkItemProperty::HintLightWeight;
  for (Batch<Kernel> batch{0, kernel}; batch.first < items; batch.first += batch.most_items) {
    const Kokkos::RangePolicy<GpuExec, Kokkos::IndexType<std::uint32_t>> range(
        instance_of<GpuExec>(executor), 0,
        static_cast<std::uint32_t>(std::min(items - batch.first, batch.most_items)));
    Kokkos::parallel_for(label, Kokkos::Experimental::require(range, as_argument), batch);
  }
}

/// Calls kernel(item) for each of [0, items). `bytes` is the memory that the work touches.
template <class Kernel>
void launch(Executor executor, const std::string& label, std::int64_t items, std::int64_t bytes,
            const Kernel& kernel) {
#ifdef KINDLING_HAS_GPU
  if (executor.kind == Executor::Kind::gpu) return launch_on_gpu(executor, label, items, kernel);
#endif
  split_among_threads(executor, label, items, bytes, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t item = begin; item < end; ++item) kernel(item);
  });
}

}  // namespace kindling::detail

#pragma once

// For kernel files: the only place where a run-time device becomes an execution space.

#include <Kokkos_Core.hpp>
#include <string>

#include "core/backend.hpp"
#include "core/walk.hpp"

#if defined(KOKKOS_ENABLE_CUDA) || defined(KOKKOS_ENABLE_HIP)
#define KINDLING_HAS_GPU
#endif

namespace kindling::detail {

using HostExec = Kokkos::DefaultHostExecutionSpace;
#ifdef KINDLING_HAS_GPU
using GpuExec = Kokkos::DefaultExecutionSpace;
#else
using GpuExec = HostExec;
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

/// Calls kernel(item) for each of [0, items). `bytes` is the memory that the work touches.
template <class Kernel>
void launch(Executor executor, const std::string& label, std::int64_t items, std::int64_t bytes,
            const Kernel& kernel) {
#ifdef KINDLING_HAS_GPU
  if (executor.kind == Executor::Kind::gpu) {
    const Kokkos::RangePolicy<GpuExec, Kokkos::IndexType<std::int64_t>> range(
        instance_of<GpuExec>(executor), 0, items);
    // Passed through constant memory instead, a kernel would wait for the launch before it.
    constexpr auto as_argument = Kokkos::Experimental::WorkItemProperty::HintLightWeight;
    Kokkos::parallel_for(label, Kokkos::Experimental::require(range, as_argument), kernel);
    return;
  }
#endif
  split_among_threads(executor, label, items, bytes, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t item = begin; item < end; ++item) kernel(item);
  });
}

template <int N, class Body>
struct WalkKernel {
  Walk<N> outer;
  typename Walk<N>::Axis inner;
  std::int64_t grain;
  std::int64_t pieces;
  Body body;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t row = item / pieces;
    const std::int64_t begin = (item - row * pieces) * grain;
    const std::int64_t end = Kokkos::min(begin + grain, inner.size);
    const auto start = outer.offsets(row);
    const auto step = inner;
    const Body local = body;
    for (std::int64_t i = begin; i < end; ++i) {
      auto at = start;
      for (int a = 0; a < N; ++a) at.of[a] += i * step.stride[a];
      local(at.of);
    }
  }
};

/// Calls body(offsets) for each element: neighbouring GPU threads take neighbouring elements, and a
/// host thread takes runs of them.
template <int N, class Body>
void for_each_element(Executor executor, const std::string& label, Walk<N> walk, const Body& body) {
  const std::int64_t count = walk.count();
  if (count == 0) return;
  const auto inner = walk.take_last();
  const std::int64_t grain = executor.kind == Executor::Kind::gpu ? 1 : 4096;
  const std::int64_t pieces = ceil_div(inner.size, grain);
  launch(executor, label, walk.count() * pieces, count * 4 * N,
         WalkKernel<N, Body>{walk, inner, grain, pieces, body});
}

}  // namespace kindling::detail

// What a Kokkos kernel needs: the execution spaces, Views of storage, and the launch.

#pragma once

#include <Kokkos_Core.hpp>
#include <string>

#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "core/dtype.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"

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
Exec instance_of(ExecSpace exec_space) {
  return exec_space.instance != nullptr ? *static_cast<const Exec*>(exec_space.instance) : Exec();
}

template <class Visitor>
void visit_space(ExecSpace exec_space, const Visitor& visitor) {
  if (exec_space.kind == ExecSpace::Kind::gpu) {
    visitor(instance_of<GpuExec>(exec_space));
  } else {
    visitor(instance_of<HostExec>(exec_space));
  }
}

/// A tensor's storage, from its first element on, in whichever memory space the kernel runs in.
/// It is unmanaged, because a managed View aborts if it outlives Kokkos::finalize.
template <class T>
using StorageView =
    Kokkos::View<T*, Kokkos::AnonymousSpace, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;

template <class T>
StorageView<T> view_of(const Memory& memory) {
  return StorageView<T>(static_cast<T*>(memory.data), span_of(memory.sizes, memory.strides));
}

template <class T>
StorageView<T> view_of(const Tensor& tensor) {
  return view_of<T>(memory_of(tensor));
}

/// Storage whose dtype is known only at run time. One kernel then serves all dtypes, which keeps
/// the build short.
class DTypeView {
 public:
  DTypeView(void* data, DType dtype, std::int64_t elements)
      : bytes_(static_cast<std::byte*>(data), elements * element_size(dtype)), dtype_(dtype) {}
  explicit DTypeView(const Memory& memory)
      : DTypeView(memory.data, memory.dtype, span_of(memory.sizes, memory.strides)) {}

  KOKKOS_FUNCTION DType dtype() const { return dtype_; }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T& element(std::int64_t index) const {
    return *reinterpret_cast<T*>(&bytes_(index * static_cast<std::int64_t>(sizeof(T))));
  }

  void* address(std::int64_t index) const { return &bytes_(index * element_size(dtype_)); }

  template <class T>
  StorageView<T> as() const {
    return StorageView<T>(reinterpret_cast<T*>(bytes_.data()), bytes_.size() / sizeof(T));
  }

  /// Converts the value to the dtype.
  template <class Value>
  KOKKOS_FUNCTION void store(std::int64_t index, Value value) const {
    visit_dtype(dtype_, [this, index, value](auto type) {
      this->element<decltype(type)>(index) = convert<decltype(type)>(value);
    });
  }

 private:
  StorageView<std::byte> bytes_;
  DType dtype_;
};

/// A GPU starts too few threads a second to fill its memory with one element from each. A kernel
/// whose items are larger says how many a thread should take.
template <class Kernel>
inline constexpr int items_per_thread = 8;
template <class Kernel>
  requires(Kernel::items_per_thread > 0)
inline constexpr int items_per_thread<Kernel> = Kernel::items_per_thread;

/// Kokkos' loop around a GPU kernel takes half the instructions if it counts in 32 bits.
template <class Kernel>
struct Batch {
  static constexpr std::int64_t most_items = std::int64_t{1} << 30;
  Kernel kernel;
  std::int64_t first = 0;
  std::uint32_t items = 0;
  std::uint32_t threads = 0;

  KOKKOS_FUNCTION void operator()(std::uint32_t thread) const {
    if constexpr (items_per_thread<Kernel> == 1) {
      for_one_item()(first + thread);
    } else {
      KINDLING_NOT_UNROLLED
      for (std::uint32_t item = thread; item < items; item += threads) for_one_item()(first + item);
    }
  }

  /// hipcc would keep all of a large kernel's members in registers, from before the loops on, and
  /// spill some. Behind an offset that it cannot know, each is read where it is used.
  KOKKOS_FORCEINLINE_FUNCTION const Kernel& for_one_item() const {
    std::uint32_t zero = 0;
#ifdef __HIP_DEVICE_COMPILE__
    if constexpr (sizeof(Kernel) > 256) asm volatile("" : "+s"(zero));
#endif
    return (&kernel)[zero];
  }
};

/// Kokkos::parallel_for, on the policy's execution space instance. It does not wait for a GPU.
template <class Kernel>
void parallel_for(const Label& label, const Policy& policy, const Kernel& kernel) {
#ifdef KINDLING_HAS_GPU
  if (policy.exec_space.kind == ExecSpace::Kind::gpu) {
    // Passed through constant memory instead, a kernel would wait for the launch before it.
    constexpr auto as_argument = Kokkos::Experimental::WorkItemProperty::HintLightWeight;
    const auto gpu = instance_of<GpuExec>(policy.exec_space);
    for (Batch<Kernel> batch{kernel}; batch.first < policy.items; batch.first += batch.items) {
      const std::int64_t items = std::min(policy.items - batch.first, batch.most_items);
      // Small work still gets as many threads as the GPU holds. They come in whole warps.
      const std::int64_t threads = std::max<std::int64_t>(
          ceil_div(items, 64 * items_per_thread<Kernel>) * 64, gpu.concurrency());
      batch.items = static_cast<std::uint32_t>(items);
      batch.threads = static_cast<std::uint32_t>(std::min(items, threads));
      const Kokkos::RangePolicy<GpuExec, Kokkos::IndexType<std::uint32_t>> range(gpu, 0,
                                                                                 batch.threads);
      Kokkos::parallel_for(label.text_for_tools(),
                           Kokkos::Experimental::require(range, as_argument), batch);
    }
    return;
  }
#endif
  parallel_ranges(label, policy, [&](std::int64_t begin, std::int64_t end) {
    // The compiler knows that no store changes this copy, and so keeps its members in registers.
    const Kernel local = kernel;
    for (std::int64_t item = begin; item < end; ++item) local(item);
  });
}

}  // namespace kindling::detail

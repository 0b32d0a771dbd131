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

/// Kokkos' loop around a GPU kernel takes half the instructions if it counts in 32 bits.
template <class Kernel>
struct Batch {
  static constexpr std::int64_t most_items = std::int64_t{1} << 30;
  std::int64_t first;
  Kernel kernel;
  KOKKOS_FUNCTION void operator()(std::uint32_t item) const { kernel(first + item); }
};

/// Kokkos::parallel_for, on the policy's execution space instance. It does not wait for a GPU.
template <class Kernel>
void parallel_for(const Label& label, const Policy& policy, const Kernel& kernel) {
#ifdef KINDLING_HAS_GPU
  if (policy.exec_space.kind == ExecSpace::Kind::gpu) {
    // Passed through constant memory instead, a kernel would wait for the launch before it.
    constexpr auto as_argument = Kokkos::Experimental::WorkItemProperty::HintLightWeight;
    for (Batch<Kernel> batch{0, kernel}; batch.first < policy.items;
         batch.first += batch.most_items) {
      const Kokkos::RangePolicy<GpuExec, Kokkos::IndexType<std::uint32_t>> range(
          instance_of<GpuExec>(policy.exec_space), 0,
          static_cast<std::uint32_t>(std::min(policy.items - batch.first, batch.most_items)));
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

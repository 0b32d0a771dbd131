// Reports regions, kernels and host memory to Kokkos Tools.

#include "backend/profiling.hpp"

#include <Kokkos_Core.hpp>

#include "backend/runtime.hpp"

namespace kindling::detail {

Region::Region(std::string_view name) : pushed_(Kokkos::Tools::profileLibraryLoaded()) {
  if (pushed_) Kokkos::Tools::pushRegion("kindling::" + std::string(name));
}

Region::~Region() {
  if (pushed_) Kokkos::Tools::popRegion();
}

void announce_host_memory(const void* data, std::int64_t bytes, bool allocated) {
  if (!kokkos_is_running() || !Kokkos::Tools::profileLibraryLoaded()) return;
  const auto space = Kokkos::Tools::make_space_handle(Kokkos::HostSpace::name());
  if (allocated) {
    Kokkos::Tools::allocateData(space, storage_label, data, bytes);
  } else {
    Kokkos::Tools::deallocateData(space, storage_label, data, bytes);
  }
}

void run_as_kernel(const std::string& label, FunctionRef<void()> work) {
  if (!Kokkos::Tools::profileLibraryLoaded()) return work();
  std::uint64_t kernel = 0;
  Kokkos::Tools::beginParallelFor(label, 0, &kernel);
  work();
  Kokkos::Tools::endParallelFor(kernel);
}

}  // namespace kindling::detail

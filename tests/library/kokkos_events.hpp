// Listening to Kokkos Tools.

#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <vector>

namespace tools = Kokkos::Tools::Experimental;

/// What Kokkos Tools reports while it lives.
struct Events {
  static inline std::vector<std::string> kernels, allocations, regions, fences;

  Events() {
    kernels = allocations = regions = fences = {};
    tools::set_begin_parallel_for_callback(
        [](const char* name, std::uint32_t, std::uint64_t*) { kernels.emplace_back(name); });
    tools::set_begin_parallel_reduce_callback(
        [](const char* name, std::uint32_t, std::uint64_t*) { kernels.emplace_back(name); });
    tools::set_begin_fence_callback([](const char* name, std::uint32_t, std::uint64_t*) {
      // Kokkos itself fences around each kernel that it reports to a tool.
      if (!std::string_view(name).starts_with("Kokkos::Tools::")) fences.emplace_back(name);
    });
    tools::set_allocate_data_callback([](Kokkos_Profiling_SpaceHandle, const char* name,
                                         const void*,
                                         std::uint64_t) { allocations.emplace_back(name); });
    tools::set_push_region_callback([](const char* name) { regions.emplace_back(name); });
  }
  ~Events() { tools::set_callbacks({}); }
};

// The choice among the host's vector kernels. Include it before any Highway header.

#pragma once

#include <string>
#include <string_view>
#include <vector>

// The Highway targets that Kindling compiles. SVE's vectors cannot be members of a struct, and x86
// below AVX2 has no fused multiply-add.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | KINDLING_NEON | HWY_EMU128 | HWY_SCALAR))

namespace kindling::detail {

/// The host kernels that this processor can run, best first. The last is "portable": the Kokkos
/// kernel that a GPU runs. All give the same bits.
std::vector<std::string> simd_targets();
std::string simd_target();
/// For tests and benchmarks. No other thread may be in the library.
void select_simd_target(std::string_view name);
bool portable_kernel_selected();

}  // namespace kindling::detail

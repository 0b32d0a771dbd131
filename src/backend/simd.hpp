// The choice between the portable and the tuned kernels, and the SIMD target of the tuned ones.
// Include it before any Highway header.

#pragma once

#include <cstdint>
#include <kindling/backend/runtime.hpp>
#include <string>
#include <string_view>
#include <vector>

// The Highway targets that Kindling compiles. SVE's vectors cannot be members of a struct, and x86
// below AVX2 has no fused multiply-add.
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | KINDLING_NEON | HWY_EMU128 | HWY_SCALAR))

// Tells the compiler that no iteration of the loop that follows reads what another writes.
#if defined(__clang__)
#define KINDLING_INDEPENDENT_ITERATIONS _Pragma("clang loop vectorize(assume_safety)")
#elif defined(__CUDACC__)
#define KINDLING_INDEPENDENT_ITERATIONS
#else
#define KINDLING_INDEPENDENT_ITERATIONS _Pragma("GCC ivdep")
#endif

namespace kindling::detail {

/// The portable kernels are plain Kokkos, and are all that a GPU runs. The tuned ones use the
/// host's vectors. Both give the same bits.
enum class Kernels : std::uint8_t { tuned, portable };
inline constexpr std::string_view kernels_names[] = {"tuned", "portable"};

/// Chooses for the host. No other thread may be in the library meanwhile.
void select_kernels(Kernels kernels);
Kernels kernels_on(ExecSpace exec_space);
inline bool is_portable(ExecSpace exec_space) {
  return kernels_on(exec_space) == Kernels::portable;
}

/// The Highway targets that this processor can run, best first.
std::vector<std::string> simd_targets();
std::string simd_target();
/// For tests and benchmarks. No other thread may be in the library meanwhile.
void select_simd_target(std::string_view name);

/// The Highway target in use. Until the program's static objects are made it is `baseline`, which
/// is slower and gives the same bits.
enum class VectorUnit : std::uint8_t { baseline, avx2, avx512 };
extern VectorUnit vector_unit;

#if defined(__x86_64__) && !defined(__CUDA_ARCH__) && !defined(__HIP_DEVICE_COMPILE__)
template <class Work>
__attribute__((target("avx2,fma"), flatten)) auto with_avx2(const Work work) {
  return work();
}

template <class Work>
__attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,fma"), flatten)) auto with_avx512(
    const Work work) {
  return work();
}

/// Runs plain C++ with the instructions of Highway's target. Highway's own dispatch needs a file of
/// its own, which nvcc cannot compile. `work` should capture by value, so that no store changes it.
template <class Work>
auto vectorised(const Work work) {
  if (vector_unit == VectorUnit::avx512) return with_avx512(work);
  if (vector_unit == VectorUnit::avx2) return with_avx2(work);
  return work();
}
#else
template <class Work>
auto vectorised(const Work work) {
  return work();
}
#endif

/// Calls body(i) for each i below `count`, with vectors. No call may read what another writes.
template <class Body>
void for_each_lane(std::int64_t count, const Body body) {
  vectorised([=] {
    KINDLING_INDEPENDENT_ITERATIONS
    for (std::int64_t i = 0; i < count; ++i) body(i);
  });
}

}  // namespace kindling::detail

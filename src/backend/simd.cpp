// Keeps the choice of kernels, and asks Highway for its targets.

#include "backend/simd.hpp"

#include <hwy/targets.h>

#include "core/text.hpp"

namespace kindling::detail {
namespace {

Kernels host_kernels = Kernels::tuned;

std::string name_of(std::int64_t target) {
  if (target == HWY_AVX3) return "avx512";
  if (target == HWY_AVX2) return "avx2";
  return target == KINDLING_NEON ? "neon" : "scalar";
}

const std::vector<std::int64_t>& supported() {
  static const auto targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

VectorUnit unit_of(std::int64_t target) {
  if (target == HWY_AVX3) return VectorUnit::avx512;
  return target == HWY_AVX2 ? VectorUnit::avx2 : VectorUnit::baseline;
}

}  // namespace

VectorUnit vector_unit = unit_of(supported().front());

void select_kernels(Kernels kernels) { host_kernels = kernels; }

Kernels kernels_on(ExecSpace exec_space) {
  return exec_space.kind == ExecSpace::Kind::gpu ? Kernels::portable : host_kernels;
}

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const std::int64_t target : supported()) names.push_back(name_of(target));
  return names;
}

std::string simd_target() { return name_of(hwy::SupportedAndGeneratedTargets().front()); }

void select_simd_target(std::string_view name) {
  const auto names = simd_targets();
  const std::vector<std::string_view> valid(names.begin(), names.end());
  const std::int64_t target = supported()[find_name("SIMD target", name, valid)];
  hwy::SetSupportedTargetsForTest(target);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  vector_unit = unit_of(target);
}

}  // namespace kindling::detail

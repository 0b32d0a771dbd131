// Asks Highway for its targets, and chooses one.

#include "backend/simd.hpp"

#include <hwy/targets.h>

#include "backend/vectorised.hpp"
#include "base/names.hpp"

namespace kindling::detail {
namespace {

bool portable = false;

std::string name_of(std::int64_t target) {
  if (target == HWY_AVX3) return "avx512";
  if (target == HWY_AVX2) return "avx2";
  return target == KINDLING_NEON ? "neon" : "scalar";
}

const std::vector<std::int64_t>& supported() {
  static const auto targets = hwy::SupportedAndGeneratedTargets();
  return targets;
}

VectorUnit unit_of(std::string_view target) {
  if (target == "avx512") return VectorUnit::avx512;
  return target == "avx2" ? VectorUnit::avx2 : VectorUnit::baseline;
}

VectorUnit& selected_unit() {
  static VectorUnit unit = unit_of(simd_target());
  return unit;
}

}  // namespace

VectorUnit vector_unit() { return selected_unit(); }

std::vector<std::string> simd_targets() {
  std::vector<std::string> names;
  for (const std::int64_t target : supported()) names.push_back(name_of(target));
  names.emplace_back("portable");
  return names;
}

std::string simd_target() {
  return portable ? "portable" : name_of(hwy::SupportedAndGeneratedTargets().front());
}

void select_simd_target(std::string_view name) {
  const auto names = simd_targets();
  const std::vector<std::string_view> valid(names.begin(), names.end());
  const std::size_t chosen = find_name("SIMD target", name, valid);
  portable = chosen == supported().size();
  hwy::SetSupportedTargetsForTest(portable ? 0 : supported()[chosen]);
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  selected_unit() = unit_of(name);
}

bool portable_kernel_selected() { return portable; }

}  // namespace kindling::detail

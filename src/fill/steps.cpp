// Computes evenly spaced values, on any device.

#include "fill/steps.hpp"

#include "backend/simd.hpp"
#include "fill/from_number.hpp"
#include "fill/steps_host.hpp"

namespace kindling::detail {
namespace {

struct IntegerFormula {
  IntegerSteps steps;
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t number) const {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(steps.start) +
                                     static_cast<std::uint64_t>(steps.step) * number);
  }
};

KOKKOS_FUNCTION double along(double from, double step, std::int64_t count) {
  const double value = __builtin_fma(step, static_cast<double>(count), from);
  // Processors differ in the sign of the NaN that they make.
  return Kokkos::isnan(value) ? same_bits<double>(std::uint64_t{0x7ff8} << 48) : value;
}

struct RealFormula {
  RealSteps steps;
  KOKKOS_FUNCTION ComplexParts<double> operator()(std::int64_t number) const {
    const bool rising = number < steps.turning_point;
    const auto from = rising ? steps.start : steps.end;
    const std::int64_t count = rising ? number : number - steps.last;
    return {along(from.re, steps.step.re, count),
            steps.step.im == 0 ? from.im : along(from.im, steps.step.im, count)};
  }
};

struct BoundedFormula {
  BoundedSteps bounded;
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t number) const {
    const double real = RealFormula{bounded.steps}(number).re;
    const std::int64_t whole = real < 0x1p63 ? convert<std::int64_t>(real) : INT64_MAX;
    return Kokkos::clamp(whole, bounded.lowest, bounded.highest);
  }
};

}  // namespace

void fill_steps(const BoundedSteps& steps, const Destination& to) {
  fill_from_number(BoundedFormula{steps}, traverse(to));
}

void fill_steps(const IntegerSteps& steps, const Destination& to) {
  if (!to.on_gpu() && !portable_kernel_selected()) return fill_steps_in_runs(steps, to);
  fill_from_number(IntegerFormula{steps}, traverse(to));
}

void fill_steps(const RealSteps& steps, const Destination& to) {
  if (!to.on_gpu() && !portable_kernel_selected() && has_runs(steps, to.whole))
    return fill_steps_in_runs(steps, to);
  fill_from_number(RealFormula{steps}, traverse(to));
}

void fill_steps(const BoundedSteps& steps, const RowDestination& to) {
  fill_from_number(BoundedFormula{steps}, to);
}

void fill_steps(const IntegerSteps& steps, const RowDestination& to) {
  fill_from_number(IntegerFormula{steps}, to);
}

void fill_steps(const RealSteps& steps, const RowDestination& to) {
  fill_from_number(RealFormula{steps}, to);
}

}  // namespace kindling::detail

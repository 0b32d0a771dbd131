// Makes steps in 64 bits a panel at a time, and converts them on their way out.

#include "fill/steps_host.hpp"

#include <cmath>

#include "backend/vectorised.hpp"
#include "fill/panel.hpp"
#include "fill/runs.hpp"

namespace kindling::detail {
namespace {

/// make(first, count, values) gives elements of the dtype `wide`.
void fill_converted(const Destination& to, DType wide,
                    FunctionRef<void(std::int64_t, int, void*)> make) {
  constexpr std::int64_t most = 512;
  const DType dtype = to.whole.dtype;
  const auto run = [&](std::int64_t first, std::int64_t count, void* out, Stores stores) {
    Panel panel;
    for (std::int64_t done = 0; done < count; done += most) {
      const Matrix piece{static_cast<std::byte*>(out) + done * element_size(dtype),
                         dtype,
                         1,
                         std::min(most, count - done),
                         0,
                         1};
      void* values = panel.place_for(piece, wide, stores);
      make(first + done, static_cast<int>(piece.columns), values);
      panel.write(piece, values, wide, stores);
    }
  };
  fill_from_runs(traverse(to), RunOrder::any, run);
}

void make_line(double from, double step, std::int64_t first, int count, double* values) {
  vectorised([=, base = static_cast<double>(first)] {
    for (int i = 0; i < count; ++i) values[i] = __builtin_fma(step, base + i, from);
  });
}

}  // namespace

void fill_steps_in_runs(const IntegerSteps& steps, const Destination& to) {
  const auto step = static_cast<std::uint64_t>(steps.step);
  fill_converted(to, int64, [&](std::int64_t first, int count, void* out) {
    vectorised([=, start = steps.start + step * first] {
      std::uint64_t value = start;
      for (int i = 0; i < count; ++i, value += step) static_cast<std::uint64_t*>(out)[i] = value;
    });
  });
}

bool has_runs(const RealSteps& steps, const Arrangement& tensor) {
  return !is_complex(tensor.dtype) && steps.start.im == 0 && steps.end.im == 0 &&
         std::isfinite(steps.start.re) && std::isfinite(steps.step.re) &&
         std::isfinite(steps.end.re) && tensor.reals() < std::int64_t{1} << 53;
}

void fill_steps_in_runs(const RealSteps& steps, const Destination& to) {
  fill_converted(to, float64, [&](std::int64_t first, int count, void* out) {
    auto* values = static_cast<double*>(out);
    const auto rising =
        static_cast<int>(std::clamp<std::int64_t>(steps.turning_point - first, 0, count));
    make_line(steps.start.re, steps.step.re, first, rising, values);
    make_line(steps.end.re, steps.step.re, first + rising - steps.last, count - rising,
              values + rising);
  });
}

}  // namespace kindling::detail

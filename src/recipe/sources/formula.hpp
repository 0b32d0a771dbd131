// For kernel files: filling a destination where each element is a costly function of its number.

#pragma once

#include "backend/simd.hpp"
#include "backend/vectorised.hpp"
#include "fill/convert.hpp"
#include "fill/from_number.hpp"
#include "fill/runs.hpp"

namespace kindling::detail {

/// On the host it runs with the processor's vectors and fused multiply-add.
template <class Formula>
void fill_from_formula(const Formula& formula, const Destination& to) {
  if (to.on_gpu() || portable_kernel_selected()) return fill_from_number(formula, traverse(to));
  const DType dtype = to.whole.dtype;
  fill_from_runs(
      traverse(to), RunOrder::any, [&](std::int64_t first, std::int64_t count, void* out, Stores) {
        double values[1024];
        for (std::int64_t done = 0; done < count; done += std::ssize(values)) {
          const std::int64_t piece = std::min<std::int64_t>(std::ssize(values), count - done);
          for_each_lane(piece, [formula, start = first + done, made = +values](std::int64_t i) {
            made[i] = formula(start + i);
          });
          convert_run(dtype, static_cast<std::byte*>(out) + done * element_size(dtype), float64,
                      values, piece);
        }
      });
}

}  // namespace kindling::detail

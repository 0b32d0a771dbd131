// For kernel files: running a function on each element of a walk, on any device.

#pragma once

#include "backend/spaces.hpp"
#include "fill/walk.hpp"

namespace kindling::detail {

template <int N, class Body>
struct WalkKernel {
  Walk<N> outer;
  typename Walk<N>::Axis inner;
  std::int64_t grain;
  std::int64_t pieces;
  Body body;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const std::int64_t row = item / pieces;
    const std::int64_t begin = (item - row * pieces) * grain;
    const std::int64_t end = Kokkos::min(begin + grain, inner.size);
    const auto start = outer.offsets(row);
    const auto step = inner;
    const Body local = body;
    for (std::int64_t i = begin; i < end; ++i) {
      auto at = start;
      for (int a = 0; a < N; ++a) at.of[a] += i * step.stride[a];
      local(at.of);
    }
  }
};

/// Calls body(offsets) for each element: neighbouring GPU threads take neighbouring elements, and a
/// host thread takes runs of them.
template <int N, class Body>
void for_each_element(Executor executor, const std::string& label, Walk<N> walk, const Body& body) {
  const std::int64_t count = walk.count();
  if (count == 0) return;
  const auto inner = walk.take_last();
  const std::int64_t grain = executor.kind == Executor::Kind::gpu ? 1 : 4096;
  const std::int64_t pieces = ceil_div(inner.size, grain);
  launch(executor, label, walk.count() * pieces, count * 4 * N,
         WalkKernel<N, Body>{walk, inner, grain, pieces, body});
}

}  // namespace kindling::detail

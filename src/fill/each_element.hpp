// For kernel files: running a function on each element of a walk, on any device.

#pragma once

#include "backend/spaces.hpp"
#include "fill/indexer.hpp"

namespace kindling::detail {

template <int N, class Body>
struct ElementKernel {
  Body body;
  Indexer<N> elements;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const { body(elements.offsets(item).of); }
};

template <int N, class Body>
void walk_on_host(Executor executor, const std::string& label, Walk<N> outer, const Body& body) {
  constexpr std::int64_t grain = 4096;
  const std::int64_t bytes = outer.count() * 4 * N;
  const auto inner = outer.take_last();
  const std::int64_t pieces = ceil_div(inner.size, grain);
  const auto part = [&](std::int64_t first_item, std::int64_t end_item) {
    // Copies, which the compiler knows that no store changes.
    const auto step = inner;
    const Body local = body;
    for (std::int64_t item = first_item; item < end_item; ++item) {
      const auto start = outer.offsets(item / pieces);
      const std::int64_t begin = item % pieces * grain;
      const std::int64_t end = std::min(begin + grain, step.size);
      for (std::int64_t i = begin; i < end; ++i) {
        auto at = start;
        for (int a = 0; a < N; ++a) at.of[a] += i * step.stride[a];
        local(at.of);
      }
    }
  };
  split_among_threads(executor, label, outer.count() * pieces, bytes, part);
}

/// Calls body(offsets) for each element: neighbouring GPU threads take neighbouring elements, and a
/// host thread takes runs of them.
template <int N, class Body>
void for_each_element(Executor executor, const std::string& label, const Walk<N>& walk,
                      const Body& body) {
  if (walk.count() == 0) return;
#ifdef KINDLING_HAS_GPU
  if (executor.kind == Executor::Kind::gpu)
    return launch_on_gpu(executor, label, walk.count(),
                         ElementKernel<N, Body>{body, Indexer<N>(walk)});
#endif
  walk_on_host(executor, label, walk, body);
}

}  // namespace kindling::detail

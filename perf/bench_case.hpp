// What the files of the benchmark share.

#pragma once

#include <benchmark/benchmark.h>

#include <functional>
#include <kindling/kindling.hpp>

namespace kd = kindling;
using Work = std::function<void()>;

/// `prepare` runs only if the case is chosen, so that buffers do not pile up.
inline void add(const std::string& name, std::int64_t elements,
                const std::function<Work()>& prepare) {
  benchmark::RegisterBenchmark(name.c_str(), [=](benchmark::State& state) {
    const Work work = prepare();
    work();
    for ([[maybe_unused]] auto iteration : state) work();
    state.SetItemsProcessed(state.iterations() * elements);
  })->UseRealTime();
}

void add_ordinary_calls();
void add_values_by_id();

#pragma once

#include "core/function_ref.hpp"
#include "random/destination.hpp"

namespace kindling::detail {

/// Makes `count` consecutive elements of a stream, from `first` on, in consecutive memory.
using RunMaker = FunctionRef<void(std::int64_t first, std::int64_t count, void* out)>;

/// Fills host memory of any strides from runs, on all threads. With `forward_only`, each thread
/// asks for its runs in ascending order.
void fill_from_runs(Destination destination, bool forward_only, RunMaker make);

}  // namespace kindling::detail

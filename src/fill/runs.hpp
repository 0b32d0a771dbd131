// Filling host memory from a kernel that makes consecutive elements.

#pragma once

#include "backend/writing.hpp"
#include "fill/traversal.hpp"

namespace kindling::detail {

/// Makes `count` elements, from number `first` on, in consecutive memory. It may ignore `stores`.
using RunMaker =
    FunctionRef<void(std::int64_t first, std::int64_t count, void* out, Stores stores)>;

/// The order in which each thread may ask for its runs. Long ones suit a kernel that makes elements
/// far apart together.
enum class RunOrder : std::uint8_t { any, any_but_long, ascending };

/// Fills host memory of any strides from runs, on all threads.
void fill_from_runs(Traversal traversal, RunOrder order, RunMaker make);

}  // namespace kindling::detail

// Sharing work among the host's threads.

#pragma once

#include <cstdint>
#include <kindling/backend/runtime.hpp>
#include <string>

#include "base/function_ref.hpp"

namespace kindling::detail {

/// Whether the application has called from an OpenMP region, where a host kernel of Kokkos would
/// abort, or wait for ever.
bool is_inside_parallel_region();

/// The threads that a call from here would have.
int host_concurrency();

enum class Sharing : std::uint8_t {
  /// A thread that is ahead takes over pieces from one that is behind.
  balanced,
  /// The same in long pieces, for work that is costly to start in a new place.
  in_long_pieces,
  /// One even range for each thread, so that each first touches its own part of new memory.
  even
};

/// Has the host's threads call `body` on ranges of [0, items), in StandardFloatMode. Work of few
/// `bytes`, or from inside a parallel region, stays on the calling thread. What `body` throws is
/// thrown from here, and a want of memory as a SystemError.
void split_among_threads(Executor executor, const std::string& label, std::int64_t items,
                         std::int64_t bytes, FunctionRef<void(std::int64_t, std::int64_t)> body,
                         Sharing sharing = Sharing::balanced);

}  // namespace kindling::detail

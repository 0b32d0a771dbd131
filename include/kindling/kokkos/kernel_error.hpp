// For the library's own use: refusing a call from inside an application's kernel.

#pragma once

#include <Kokkos_Core.hpp>
#include <kindling/random/detail/draws.hpp>

namespace kindling::detail {

/// Throws on the host. A GPU cannot, so there it aborts.
KOKKOS_INLINE_FUNCTION void fail_in_kernel(const char* message) {
  KOKKOS_IF_ON_HOST((throw_error(message);))
  KOKKOS_IF_ON_DEVICE((Kokkos::abort(message);))
}

}  // namespace kindling::detail

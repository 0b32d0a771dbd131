// Whether Kokkos runs, and which Kokkos it is.

#pragma once

#include <kindling/backend/runtime.hpp>
#include <string>
#include <string_view>

namespace kindling::detail {

bool kokkos_is_running();
/// Throws unless Kokkos is between initialize and finalize.
void require_kokkos(std::string_view function);

/// For a GPU build where there is no GPU, and so Kokkos cannot start, and for a forked child, which
/// has lost its threads: lets the engines that repeat run all the same, on the calling thread.
void go_without_kokkos();
bool goes_without_kokkos();

std::string kokkos_version();
/// The names of the execution spaces in use, the host's first.
std::string kokkos_backends();

}  // namespace kindling::detail

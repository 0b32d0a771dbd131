// Random values by id, inside an application's own kernels.

#pragma once

#if __cplusplus < 202002L
#error "Kindling needs C++20: compile with -std=c++20, or link its CMake target"
#else

#include <kindling/kokkos.hpp>
#include <kindling/kokkos/fill_rows.hpp>
#include <kindling/kokkos/keyed_pool.hpp>
#include <kindling/kokkos/sampler.hpp>

#endif

// Everything that needs neither Kokkos' headers, MPI nor HDF5.

#pragma once

#if __cplusplus < 202002L
#error "Kindling needs C++20: compile with -std=c++20, or link its CMake target"
#else

#include <iostream>
#include <kindling/backend/runtime.hpp>
#include <kindling/core/error.hpp>
#include <kindling/core/tensor.hpp>
#include <kindling/factories/factories.hpp>
#include <kindling/factories/init.hpp>
#include <kindling/factories/recipe.hpp>
#include <kindling/ops/ops.hpp>
#include <kindling/random/generator.hpp>

#endif

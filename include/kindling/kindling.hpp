// Everything that needs neither Kokkos' headers, MPI nor HDF5.

#pragma once

#if __cplusplus < 202002L
#error "Kindling needs C++20: compile with -std=c++20, or link its CMake target"
#else

#include <iostream>
#include <kindling/backend/runtime.hpp>
#include <kindling/base/error.hpp>
#include <kindling/factories/factories.hpp>
#include <kindling/factories/init.hpp>
#include <kindling/ops/comparisons.hpp>
#include <kindling/ops/ops.hpp>
#include <kindling/ops/sparse.hpp>
#include <kindling/random/generator.hpp>
#include <kindling/recipe/recipe.hpp>
#include <kindling/tensor/grad_mode.hpp>
#include <kindling/tensor/tensor.hpp>

#endif

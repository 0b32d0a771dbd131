// Everything that needs neither Kokkos' headers, MPI nor HDF5.

#pragma once

#include <iostream>
#include <kindling/autograd/grad_mode.hpp>
#include <kindling/core/error.hpp>
#include <kindling/core/runtime.hpp>
#include <kindling/core/tensor.hpp>
#include <kindling/factories/factories.hpp>
#include <kindling/factories/init.hpp>
#include <kindling/factories/recipe.hpp>
#include <kindling/ops/comparisons.hpp>
#include <kindling/ops/ops.hpp>
#include <kindling/ops/sparse.hpp>
#include <kindling/random/generator.hpp>

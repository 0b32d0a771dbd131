// Random values by id, inside an application's own kernels.

#pragma once

#include <kindling/kokkos.hpp>
#include <kindling/kokkos/fill_rows.hpp>
#include <kindling/kokkos/keyed_pool.hpp>
#include <kindling/kokkos/sampler.hpp>

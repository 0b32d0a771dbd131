// Tensors spread over the ranks of any MPI communicator.

#pragma once

#if __cplusplus < 202002L
#error "Kindling needs C++20: compile with -std=c++20, or link its CMake target"
#else

#include <kindling/distributed/distributed_tensor.hpp>
#include <kindling/distributed/partition.hpp>
#include <kindling/distributed/rows.hpp>
#include <kindling/kindling.hpp>

#endif

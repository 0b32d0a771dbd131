// Tensors spread over the ranks of any MPI communicator.

#pragma once

#include <kindling/distributed/distributed_tensor.hpp>
#include <kindling/distributed/partition.hpp>
#include <kindling/distributed/rows.hpp>
#include <kindling/kindling.hpp>

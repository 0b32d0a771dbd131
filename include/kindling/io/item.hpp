// What can be written to a file.

#pragma once

#include <kindling/distributed/distributed_tensor.hpp>
#include <string>
#include <variant>

namespace kindling::hdf5 {

/// A Recipe or Tensor must be the same on every rank that writes it.
using Content = std::variant<Recipe, Tensor, DistributedTensor>;

/// One tensor of a file.
struct Item {
  std::string name;  ///< "/" makes groups.
  Content content;
};

}  // namespace kindling::hdf5

// What can be written to a file.

#pragma once

#include <kindling/distributed.hpp>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace kindling::hdf5 {

/// A Recipe or Tensor must be the same on every rank that writes it, which is checked.
using Content = std::variant<Recipe, Tensor, DistributedTensor>;

/// Text is UTF-8, and a list has at most 2048 values.
using Attribute = std::variant<bool, std::int64_t, double, std::string, std::vector<std::int64_t>,
                               std::vector<double>, std::vector<std::string>>;

/// One tensor of a file. All but its content changes no value or digest.
struct Item {
  std::string name;  ///< "/" makes groups.
  Content content;
  /// Under any names but those of Kindling's format.
  std::map<std::string, Attribute> attributes{};
  /// Of its grid: one number for all axes, or one for each. With one fewer, a last dimension of 3
  /// is a vector. A field that has a spacing gives its own.
  std::vector<double> spacing{};
  /// Where its first element lies, given likewise.
  std::vector<double> origin{};
  /// Further names of the same dataset: hard links.
  std::vector<std::string> aliases{};
};

}  // namespace kindling::hdf5

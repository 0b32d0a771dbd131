// The attributes that a dataset's author gave it.

#pragma once

#include <kindling/tensor/scalar.hpp>
#include <string>
#include <variant>
#include <vector>

#include "hdf5/dataset.hpp"

namespace kindling::detail {

struct OwnAttribute {
  using Value = std::variant<Scalar, std::string>;

  std::string name;
  Shape sizes{};
  /// Row-major. Nothing if they are neither numbers nor text.
  std::optional<std::vector<Value>> values{};
};

/// In the order of their names, without those of Kindling's format.
std::vector<OwnAttribute> own_attributes(const Dataset& dataset);

}  // namespace kindling::detail

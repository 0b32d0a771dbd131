// Which dimensions a reduction removes.

#pragma once

#include <kindling/tensor/tensor.hpp>
#include <string_view>

namespace kindling::detail {

struct Reduction {
  std::uint64_t dims = 0;  ///< A bit for each.
  Shape with_ones;
  Shape result_sizes;
  std::int64_t count = 1;  ///< Of the elements behind each result.
};

Reduction reduction_of(std::string_view function, const Tensor& x, const ReduceOptions& options);

}  // namespace kindling::detail

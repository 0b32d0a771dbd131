// Cutting a box into tiles that are thick in every dimension.

#pragma once

#include <kindling/tensor/shape.hpp>

namespace kindling::detail {

/// An extent of at most `most` elements that cuts `sizes` evenly. Dimensions before the last have
/// about `thickness` where they can, and the last is as long as that leaves it.
Shape thick_box(const Shape& sizes, std::int64_t most, std::int64_t thickness = 32);

class Tiling {
 public:
  Tiling(const Shape& sizes, const Shape& extent);

  std::int64_t count() const;
  Box tile(std::int64_t index) const;

 private:
  Shape sizes_;
  Shape extent_;
  Shape counts_;
};

}  // namespace kindling::detail

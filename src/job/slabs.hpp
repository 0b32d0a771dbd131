// Cutting one tensor into slabs.

#pragma once

#include <kindling/core/shape.hpp>
#include <vector>

#include "core/box.hpp"

namespace kindling::detail {

/// As many whole chunks of a region as fit in `most` elements, and at least one.
Shape box_of_chunks(const Shape& region, const Shape& chunk, std::int64_t most);

/// A tensor cut into numbered slabs: runs of equal length in row-major order, or boxes.
class Slabs {
 public:
  static Slabs runs(const Shape& sizes, std::int64_t length) { return {sizes, {}, length}; }
  static Slabs boxes(const Shape& sizes, const Shape& extent);

  bool operator==(const Slabs&) const = default;

  std::int64_t count() const;
  /// How many slabs lie along each dimension. Runs have one dimension.
  Shape counts() const;
  std::int64_t most_elements() const;
  /// A slab as boxes whose values follow one another in its buffer.
  std::vector<Box> slab(std::int64_t index) const;
  std::int64_t elements_in(std::int64_t index) const;
  /// The number of slabs that make up about the first `elements` elements.
  std::int64_t slabs_within(std::int64_t elements) const;

 private:
  Slabs(Shape sizes, Shape extent, std::int64_t length)
      : sizes_(std::move(sizes)), extent_(std::move(extent)), length_(length) {}

  Shape sizes_;
  Shape extent_;
  std::int64_t length_;
};

}  // namespace kindling::detail

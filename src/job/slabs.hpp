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
  static Slabs runs(const Shape& sizes, std::int64_t length) { return {sizes, {}, length, {}}; }
  /// With a process grid, they are numbered block by block, so that each rank has one range.
  static Slabs boxes(const Shape& sizes, const Shape& extent, const Shape& grid = {});

  bool operator==(const Slabs&) const = default;

  bool are_runs() const { return extent_.empty(); }
  std::int64_t count() const;
  /// How many slabs lie along each dimension. Runs have one dimension.
  Shape counts() const;
  std::int64_t most_elements() const;
  /// A slab as boxes whose values follow one another in its buffer.
  std::vector<Box> slab(std::int64_t index) const;
  /// The same for the slab that holds the element at this row-major position.
  std::vector<Box> slab_around(std::int64_t position) const;
  /// The boxes that make up a range of slabs, which must be boxes with row-major numbers.
  std::vector<Box> boxes_of(std::int64_t first, std::int64_t end) const;
  /// The first slab of a rank's block, and the one after its last.
  std::pair<std::int64_t, std::int64_t> range_of_block(std::int64_t rank) const;
  std::int64_t elements_in(std::int64_t index) const;
  /// The number of slabs that make up about the first `elements` elements.
  std::int64_t slabs_within(std::int64_t elements) const;

 private:
  Slabs(Shape sizes, Shape extent, std::int64_t length, Shape grid)
      : sizes_(std::move(sizes)),
        extent_(std::move(extent)),
        length_(length),
        grid_(std::move(grid)) {}

  Box in_elements(Box tiles) const;
  Shape tile_of(std::int64_t index) const;

  Shape sizes_;
  Shape extent_;
  std::int64_t length_;
  Shape grid_;
};

}  // namespace kindling::detail

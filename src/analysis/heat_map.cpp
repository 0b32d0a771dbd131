// Chooses a plane, and reads its thinned values.

#include "analysis/heat_map.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "tensor/strides.hpp"

namespace kindling::detail {
namespace {

/// The index at the middle of a cell.
void place_along(const HeatMap::Side& side, std::int64_t cell, Shape& index) {
  if (!side.dimension) return;
  const auto edge = [&](std::int64_t c) {
    return static_cast<std::int64_t>(static_cast<long double>(side.extent) * c / side.cells);
  };
  index[*side.dimension] = side.start + std::midpoint(edge(cell), edge(cell + 1) - 1);
}

}  // namespace

Slice middle_plane(const Shape& sizes) {
  constexpr std::int64_t most_components = 4;
  std::vector<std::int64_t> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](std::int64_t d) {
    return std::pair(std::min(sizes[d], most_components + 1), d);
  });
  order.resize(std::min<std::size_t>(order.size(), 2));
  Slice slice{{Shape::filled(sizes.size(), 0), sizes}, {}};
  for (std::int64_t d = 0; d < std::ssize(sizes); ++d) {
    if (std::ranges::count(order, d) > 0) {
      slice.kept.push_back(d);
    } else {
      slice.box.offset[d] = sizes[d] / 2;
      slice.box.extent[d] = std::min<std::int64_t>(sizes[d], 1);
    }
  }
  return slice;
}

HeatMap read_heat_map(const Dataset& dataset, Slice slice, std::int64_t most_cells_a_side) {
  if (product(slice.box.extent) == 0) return {};
  HeatMap map;
  Shape plane;
  for (std::size_t k = 0; k < slice.kept.size(); ++k) {
    if (k + 2 < slice.kept.size()) continue;
    const std::int64_t d = slice.kept[k];
    const std::int64_t extent = slice.box.extent[d];
    plane.push_back(d);
    map.down = std::exchange(map.across,
                             {d, slice.box.offset[d], extent, std::min(extent, most_cells_a_side)});
  }
  slice.kept = plane;
  map.slice = slice.text();
  std::vector<Shape> indices(map.down.cells * map.across.cells, slice.box.offset);
  for (std::int64_t cell = 0; cell < std::ssize(indices); ++cell) {
    place_along(map.down, cell / map.across.cells, indices[cell]);
    place_along(map.across, cell % map.across.cells, indices[cell]);
  }
  for (const Scalar& value : dataset.read_points(indices))
    map.values.push_back(value.to<std::complex<double>>());
  return map;
}

}  // namespace kindling::detail

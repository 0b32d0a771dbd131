// The two ways to make a box of a field, which give the same bits.

#pragma once

#include "fill/destination.hpp"
#include "fill/tiling.hpp"
#include "recipe/fields/field.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {

/// A tile of a field, with three axes, and where its values go.
struct FieldTile {
  std::int64_t offset[field_axes] = {};
  std::int64_t extent[field_axes] = {1, 1, 1};
  std::int64_t stride[field_axes] = {};
  void* data;

  /// Of a box that counts from the destination's first cell.
  FieldTile(const Destination& to, const Box& box) : data(address_in(to.memory, box.offset)) {
    for (std::size_t d = 0, a = field_axes - box.extent.size(); a < field_axes; ++d, ++a) {
      offset[a] = to.offset[d] + box.offset[d];
      extent[a] = box.extent[d];
      stride[a] = to.memory.strides[d];
    }
  }
  std::int64_t cells() const { return extent[0] * extent[1] * extent[2]; }
};

/// Into tiles that need no more memory than the usual one. A thin tile's halo is many times its
/// cells, so it gets fewer.
inline Tiling tiles_like(const Shape& usual, const Shape& sizes) {
  const auto with_halo = [](Shape extent) {
    for (std::int64_t& side : extent) side += AxisFilter::most_taps;
    return product(extent);
  };
  for (std::int64_t cells = product(usual);; cells /= 2) {
    const Shape extent = thick_box(sizes, cells, usual[0]);
    if (with_halo(extent) <= with_halo(usual)) return {sizes, extent};
  }
}

/// In host_kernel.cpp: a tile for each thread, in its cache, with vectors.
void make_field_on_host(const Field& field, Key key, const Destination& to);

/// In portable_kernel.cpp: Kokkos kernels for each part and axis, on any device.
void make_field_portably(const Field& field, Key key, const Destination& to);

}  // namespace kindling::detail

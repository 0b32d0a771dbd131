// Reads scattered elements of a dataset.

#include <algorithm>
#include <span>

#include "core/shape.hpp"
#include "hdf5/dataset.hpp"
#include "hdf5/types.hpp"

namespace kindling::detail {
namespace {

/// This is for datasets in which HDF5 cannot select points. It reads the box around the points if
/// that is small, and otherwise splits them in halves.
void read_through_boxes(const Dataset& dataset, std::span<const Shape> indices,
                        std::vector<Scalar>& values) {
  Box box{indices[0], indices[0]};
  for (std::size_t d = 0; d < box.offset.size(); ++d) {
    const auto [least, greatest] =
        std::ranges::minmax(indices, {}, [d](const Shape& index) { return index[d]; });
    box.offset[d] = least[d];
    box.extent[d] = greatest[d] - least[d] + 1;
  }
  if (product(box.extent) > std::min<std::int64_t>(1024 * std::ssize(indices), 1 << 22)) {
    read_through_boxes(dataset, indices.first(indices.size() / 2), values);
    read_through_boxes(dataset, indices.subspan(indices.size() / 2), values);
    return;
  }
  const std::int64_t width = element_size(dataset.dtype());
  std::vector<std::byte> bytes(product(box.extent) * width);
  dataset.read(box, bytes.data());
  const Shape strides = row_major_strides(box.extent);
  for (const Shape& index : indices)
    values.push_back(stored_scalar(
        dataset.dtype(), &bytes[(dot(index, strides) - dot(box.offset, strides)) * width]));
}

}  // namespace

std::vector<Scalar> Dataset::read_points(const std::vector<Shape>& indices) const {
  if (sizes_.empty() || H5Pget_layout(creation()) == H5D_VIRTUAL) {
    std::vector<Scalar> values;
    if (!indices.empty()) read_through_boxes(*this, indices, values);
    return values;
  }
  const auto unit = chunk();
  std::vector<std::pair<std::int64_t, std::size_t>> by_chunk;
  for (const Shape& index : indices) {
    std::int64_t number = 0;
    for (std::size_t d = 0; unit && d < index.size(); ++d)
      number = number * ceil_div(sizes_[d], (*unit)[d]) + index[d] / (*unit)[d];
    by_chunk.emplace_back(number, by_chunk.size());
  }
  std::ranges::sort(by_chunk);
  const std::size_t batch = unit ? most_chunks_per_read : indices.size();
  const std::int64_t width = element_size(dtype_);
  std::vector<Scalar> values(indices.size());
  std::vector<std::byte> bytes(batch * width);
  for (std::size_t first = 0; first < indices.size(); first += batch) {
    const auto points = std::span(by_chunk).subspan(first, std::min(batch, indices.size() - first));
    std::vector<hsize_t> coordinates;
    for (const auto& [number, place] : points)
      coordinates.insert(coordinates.end(), indices[place].begin(), indices[place].end());
    const h5::Handle space = h5::space_of(sizes_);
    h5::check(H5Sselect_elements(space, H5S_SELECT_SET, points.size(), coordinates.data()),
              "select elements");
    read_selection({std::ssize(points)}, space, bytes.data());
    for (std::size_t p = 0; p < points.size(); ++p)
      values[points[p].second] = stored_scalar(dtype_, &bytes[p * width]);
  }
  return values;
}

}  // namespace kindling::detail

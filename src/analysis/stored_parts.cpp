// Finds a dataset's written chunks, or a virtual one's sources.

#include "analysis/stored_parts.hpp"

#include <filesystem>

#include "base/paths.hpp"
#include "hdf5/links.hpp"
#include "hdf5/types.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {
namespace {

haddr_t address_of_chunk(const Dataset& dataset, const Shape& offset) {
  haddr_t address = HADDR_UNDEF;
  h5::check(H5Dget_chunk_info_by_coord(dataset.id(), h5::dimensions(offset).data(), nullptr,
                                       &address, nullptr),
            "find a chunk");
  return address;
}

Box clipped(Box box, const Shape& sizes) {
  for (std::size_t d = 0; d < sizes.size(); ++d)
    box.extent[d] = std::clamp<std::int64_t>(sizes[d] - box.offset[d], 0, box.extent[d]);
  return box;
}

/// HDF5 walks its index from the start for each. Nothing if it contradicts itself, as some
/// releases do where an unlimited dimension is not the first.
std::optional<std::vector<Box>> chunks_by_index(const Dataset& dataset, const Shape& chunk,
                                                hid_t space, hsize_t count) {
  std::vector<Box> boxes;
  std::vector<hsize_t> offset(chunk.size());
  for (hsize_t n = 0; n < count; ++n) {
    haddr_t address = HADDR_UNDEF;
    h5::check(H5Dget_chunk_info(dataset.id(), space, n, offset.data(), nullptr, &address, nullptr),
              "find a chunk");
    const Box box = clipped({Shape(std::span(offset)), chunk}, dataset.sizes());
    if (product(box.extent) == 0 || address_of_chunk(dataset, box.offset) != address)
      return std::nullopt;
    boxes.push_back(box);
  }
  return boxes;
}

std::optional<std::vector<Box>> written_chunks(const Dataset& dataset, const Shape& chunk) {
  const Slabs all = Slabs::boxes(dataset.sizes(), chunk);
  const h5::Handle space = h5::space_of(dataset.sizes());
  hsize_t count = 0;
  h5::check(H5Dget_num_chunks(dataset.id(), space, &count), "count chunks");
  // Roughly in the time that an element takes to read.
  const auto written = static_cast<double>(count);
  const double cost = written * (4 * written + 2000 + static_cast<double>(product(chunk)));
  if (written * 2 > static_cast<double>(all.count()) ||
      cost > static_cast<double>(product(dataset.sizes())))
    return std::nullopt;
  return chunks_by_index(dataset, chunk, space, count);
}

/// Looks wherever HDF5 does. A name that is a pattern, or may get a prefix, is taken to be there.
bool has_source(const Dataset& dataset, const std::filesystem::path& source) {
  if (source == "." || source.string().find('%') != std::string::npos ||
      std::getenv("HDF5_VDS_PREFIX") != nullptr)
    return true;
  const std::string file = file_of(dataset.id());
  const std::filesystem::path relative = source.is_absolute() ? source.filename() : source;
  return path_exists(source) || path_exists(relative) || path_exists(folder_of(file) / relative) ||
         path_exists(folder_of(target_of(file)) / relative);
}

Box bounds_of(hid_t selection, const Shape& sizes) {
  std::vector<hsize_t> first(sizes.size());
  std::vector<hsize_t> last(sizes.size());
  h5::check(H5Sget_select_bounds(selection, first.data(), last.data()), "read a mapping");
  Box box{Shape(std::span(first)), sizes};
  for (std::size_t d = 0; d < sizes.size(); ++d)
    box.extent[d] =
        static_cast<std::int64_t>(std::min<hsize_t>(last[d], sizes[d] - 1)) + 1 - box.offset[d];
  return box;
}

bool overlap(const Box& one, const Box& other) {
  for (std::size_t d = 0; d < one.offset.size(); ++d) {
    if (one.offset[d] >= other.offset[d] + other.extent[d] ||
        other.offset[d] >= one.offset[d] + one.extent[d])
      return false;
  }
  return true;
}

/// Grows the box over those that it overlaps, which it replaces.
void add_apart(std::vector<Box>& boxes, Box box) {
  const auto meets = [&](const Box& other) { return overlap(box, other); };
  for (auto met = std::ranges::find_if(boxes, meets); met != boxes.end();
       met = std::ranges::find_if(boxes, meets)) {
    for (std::size_t d = 0; d < box.offset.size(); ++d) {
      const std::int64_t end =
          std::max(box.offset[d] + box.extent[d], met->offset[d] + met->extent[d]);
      box.offset[d] = std::min(box.offset[d], met->offset[d]);
      box.extent[d] = end - box.offset[d];
    }
    boxes.erase(met);
  }
  boxes.push_back(std::move(box));
}

StoredParts mapped_parts(const Dataset& dataset, hid_t creation) {
  StoredParts parts;
  std::size_t count = 0;
  h5::check(H5Pget_virtual_count(creation, &count), "read a mapping");
  for (std::size_t m = 0; m < count; ++m) {
    const std::string source = h5::text_from([&](char* text, std::size_t room) {
      return H5Pget_virtual_filename(creation, m, text, room);
    });
    const h5::Handle selection(H5Pget_virtual_vspace(creation, m), "read a mapping");
    if (!has_source(dataset, source)) {
      parts.missing_sources.push_back(source);
    } else if (H5Sget_select_type(selection) != H5S_SEL_NONE) {
      const Box box = bounds_of(selection, dataset.sizes());
      if (std::ranges::all_of(box.extent, [](std::int64_t n) { return n > 0; }))
        add_apart(parts.boxes, box);
    }
  }
  return parts;
}

}  // namespace

std::int64_t StoredParts::elements() const {
  std::int64_t count = 0;
  for (const Box& box : boxes) count += product(box.extent);
  return count;
}

StoredParts stored_parts(const Dataset& dataset) {
  const Shape& sizes = dataset.sizes();
  if (product(sizes) == 0 || dataset.is_unwritten()) return {};
  const h5::Handle creation = dataset.creation();
  if (H5Pget_layout(creation) == H5D_VIRTUAL && !sizes.empty())
    return mapped_parts(dataset, creation);
  if (const auto chunk = dataset.chunk()) {
    if (auto boxes = written_chunks(dataset, *chunk)) return {std::move(*boxes)};
  }
  return {{{Shape::filled(sizes.size(), 0), sizes}}};
}

}  // namespace kindling::detail

// Writes each dataset's tree of chunks, and only then the addresses that lead to it.

#include "hdf5/chunk_index.hpp"

#include <map>

#include "core/text.hpp"
#include "hdf5/chunk_tree.hpp"
#include "hdf5/dataset.hpp"
#include "hdf5/partial_file.hpp"
#include "hdf5/raw_file.hpp"

namespace kindling::detail {
namespace {

std::int64_t header_address(hid_t file, const std::string& name) {
  const std::string action = "find " + in_quotes(name);
  haddr_t address = HADDR_UNDEF;
#if H5_VERSION_GE(1, 12, 0)
  H5L_info2_t link{};
  h5::check(H5Lget_info2(file, name.c_str(), &link, H5P_DEFAULT), action);
  h5::check(H5VLnative_token_to_addr(file, link.u.token, &address), action);
#else
  H5L_info_t link{};
  h5::check(H5Lget_info(file, name.c_str(), &link, H5P_DEFAULT), action);
  address = link.u.address;
#endif
  return static_cast<std::int64_t>(address);
}

/// A scalar dataset cannot be chunked. Its value was appended uncompressed, and is now moved to its
/// dataset.
void move_scalars(const PosixFile& file, const Contents& contents, const ChunkTable& table) {
  h5::Handle opened = open_alone(file.path());
  for (std::size_t e = 0; e < contents.entries.size(); ++e) {
    const Entry& entry = contents.entries[e];
    if (!entry.sizes.empty() || table.count_of(e) == 0) continue;
    RawElement value{};
    file.read_at(table.get(table.first_of(e), 1)[0].address, &value, entry.bytes());
    Dataset(opened, entry.name).write({}, &value, H5P_DEFAULT);
  }
  opened.close_file();
}

using PlacesOfEntry = FunctionRef<std::vector<ChunkTable::Location>(
    std::size_t entry, std::int64_t first, std::int64_t count)>;

void append_trees(const PosixFile& file, std::int64_t end, const Contents& contents,
                  const Geometry& geometry, PlacesOfEntry places, bool sync) {
  h5::ChunkTreeWriter trees(file, end);
  std::vector<std::pair<std::int64_t, std::int64_t>> headers_and_roots;
  {
    const h5::Handle opened = h5::open_to_read(file.path());
    for (std::size_t e = 0; e < contents.entries.size(); ++e) {
      const Entry& entry = contents.entries[e];
      const Shape chunk = geometry.storage_of(entry).chunk;
      if (chunk.empty()) continue;
      headers_and_roots.emplace_back(header_address(opened, entry.name),
                                     trees.add(entry.sizes, chunk, element_size(entry.dtype),
                                               [&](std::int64_t first, std::int64_t count) {
                                                 return places(e, first, count);
                                               }));
    }
  }
  end = trees.flush();
  // HDF5 refuses a file that is shorter than its recorded end, and any address beyond that end.
  const h5::RawFile raw(file);
  if (sync) file.sync();
  raw.set_end(end);
  if (sync) file.sync();
  for (const auto& [header, root] : headers_and_roots) raw.set_chunk_tree(header, root);
}

}  // namespace

void index_chunks(const PosixFile& file, std::int64_t end, const Contents& contents,
                  const Geometry& geometry, const ChunkTable& table, bool sync) {
  append_trees(
      file, end, contents, geometry,
      [&](std::size_t entry, std::int64_t first, std::int64_t count) {
        return table.get(table.first_of(entry) + first, count);
      },
      sync);
  move_scalars(file, contents, table);
}

void allocate_chunks(const PosixFile& file, const Contents& contents, const Geometry& geometry) {
  std::int64_t end = file.size();
  std::map<std::size_t, std::int64_t> addresses;
  for (std::size_t e = 0; e < contents.entries.size(); ++e) {
    const Entry& entry = contents.entries[e];
    const Shape chunk = geometry.storage_of(entry).chunk;
    if (chunk.empty()) continue;
    const std::int64_t stride = geometry.chunk_stride(entry);
    addresses[e] = round_up(end, geometry.chunk_alignment(entry));
    end = addresses[e] + Tiling(entry.sizes, chunk).count() * stride;
  }
  if (addresses.empty()) return;
  file.require_room(end - file.size(), end);
  append_trees(
      file, end, contents, geometry,
      [&](std::size_t e, std::int64_t first, std::int64_t count) {
        const Entry& entry = contents.entries[e];
        const std::int64_t stride = geometry.chunk_stride(entry);
        const std::int64_t bytes =
            product(geometry.storage_of(entry).chunk) * element_size(entry.dtype);
        std::vector<ChunkTable::Location> places(count);
        for (std::int64_t c = 0; c < count; ++c)
          places[c] = {addresses[e] + (first + c) * stride, bytes};
        return places;
      },
      /*sync=*/false);
}

}  // namespace kindling::detail

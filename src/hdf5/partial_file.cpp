// Writes the metadata that a job's file has at its start, and the digests at its end.

#include "hdf5/partial_file.hpp"

#include <fcntl.h>

#include "core/files.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/format.hpp"

namespace kindling::detail {

using h5::check;
using h5::Handle;

namespace {

/// HDF5 recovers badly from a failed write, so this checks first that the file can fit.
void require_room_for(const std::string& path, const Contents& contents, const Geometry& geometry,
                      const std::string& deck) {
  std::int64_t bytes = 4096 + std::ssize(deck) + 1024 * std::ssize(contents.entries);
  for (const Entry& entry : contents.entries) {
    const DatasetStorage storage = geometry.storage_of(entry);
    if (entry.recipe && entry.recipe->plan().recipes > 1)
      bytes += std::ssize(entry.recipe->to_json());
    if (!storage.as_fill_value)
      bytes += storage.compression == 0 ? entry.bytes() : entry.bytes() / 200;
  }
  for (const Description& description : contents.descriptions)
    bytes += 256 * std::ssize(description.attributes) + 8 * std::ssize(text_of(description));
  PosixFile(path, O_WRONLY).require_room(bytes, bytes);
}

}  // namespace

void lay_out_partial_file(const std::string& path, const Contents& contents,
                          const Geometry& geometry, const WriteOptions& options) {
  require_room_for(path, contents, geometry, options.deck);
  const Handle creation = h5::properties(H5P_FILE_CREATE);
  check(H5Pset_obj_track_times(creation, false), "turn times off");
  const Handle access = h5::access_to_write();
  if (geometry.compression == 0)
    check(H5Pset_alignment(access, options.alignment, options.alignment), "set the alignment");
  Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access), "create " + path);
  h5::set_integers(file, "kindling_format", {}, &format_version);
  h5::set_text(file, "deck", options.deck);
  create_tensors(file, contents, geometry);
  file.close_file();
}

Handle open_alone(const std::string& path) {
  return {H5Fopen(path.c_str(), H5F_ACC_RDWR, h5::access_to_write()), "open " + path};
}

void finish_partial_file(const std::string& path, const Contents& contents,
                         const std::vector<std::uint64_t>& digests) {
  Handle file = open_alone(path);
  record_digests(file, contents, digests);
  file.close_file();
}

}  // namespace kindling::detail

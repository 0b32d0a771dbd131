// The settings of HDF5 and MPI-IO with which a job's file is created and opened.

#include "hdf5/partial_file.hpp"

#include <fcntl.h>

#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/posix_file.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/format.hpp"

namespace kindling::detail {

using h5::check;
using h5::Handle;

namespace {

Handle oldest_format() {
  Handle access = h5::file_access();
  // It has no timestamps, and no mark of being open that a killed job would leave set.
  check(H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST), "choose a format");
  return access;
}

/// To be freed by the caller.
MPI_Info hints_of(const WriteOptions& options) {
  for (const auto& [key, value] : options.hints) {
    if (key.empty() || value.empty() || key.size() >= MPI_MAX_INFO_KEY ||
        value.size() >= MPI_MAX_INFO_VAL) {
      fail("hints", "MPI takes no key or value that is empty or as long as in ", in_quotes(key),
           " = ", in_quotes(value));
    }
  }
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  // ROMIO's aggregators hang when the disk fills.
  if (is_collective(options)) MPI_Info_set(info, "romio_cb_write", "disable");
  for (const auto& [key, value] : options.hints) MPI_Info_set(info, key.c_str(), value.c_str());
  return info;
}

/// Striping is fixed when a file comes into being, and survives the truncation by H5Fcreate.
void create_with_hints(const std::string& path, const WriteOptions& options) {
  MPI_Info info = hints_of(options);
  MPI_File file = MPI_FILE_NULL;
  if (MPI_File_open(MPI_COMM_SELF, path.c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY, info, &file) ==
      MPI_SUCCESS)
    MPI_File_close(&file);
  MPI_Info_free(&info);
}

/// HDF5 survives a failed write badly, so find out first whether the file can fit.
void require_room_for(const std::string& path, const Contents& contents, const Geometry& geometry,
                      const std::string& deck) {
  std::int64_t bytes = 4096 + std::ssize(deck) + 1024 * std::ssize(contents.entries);
  for (const Entry& entry : contents.entries) {
    const Storing storing = geometry.storing_of(entry);
    if (!storing.as_fill_value)
      bytes += storing.compression == 0 ? entry.bytes() : entry.bytes() / 200;
  }
  PosixFile(path, O_WRONLY | O_CREAT).require_room(bytes, bytes);
}

}  // namespace

bool is_created_by_mpi(const WriteOptions& options, const Team& team) {
  return team.uses_mpi() && !options.hints.empty();
}

void create_partial_file(const std::string& path, const Contents& contents,
                         const Geometry& geometry, const WriteOptions& options, const Team& team) {
  if (is_created_by_mpi(options, team)) create_with_hints(path, options);
  require_room_for(path, contents, geometry, options.deck);
  const Handle creation = h5::properties(H5P_FILE_CREATE);
  check(H5Pset_obj_track_times(creation, false), "turn times off");
  const Handle access = oldest_format();
  if (geometry.compression == 0)
    check(H5Pset_alignment(access, options.alignment, options.alignment), "set the alignment");
  Handle file(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation, access), "create " + path);
  h5::set_integers(file, "kindling_format", {}, &format_version);
  h5::set_text(file, "deck", options.deck);
  create_tensors(file, contents, geometry);
  file.close_file();
}

Handle open_together(const std::string& path, const WriteOptions& options, const Team& team) {
  const Handle access = oldest_format();
  if (team.uses_mpi()) {
    MPI_Info info = hints_of(options);
    const herr_t status = H5Pset_fapl_mpio(access, team.comm(), info);
    MPI_Info_free(&info);
    check(status, "set up MPI-IO");
  }
  hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDWR, access);
  // ROMIO takes what precedes a colon for a kind of file system, unless one is named before it.
  if (file < 0 && team.uses_mpi() && path.find(':') != std::string::npos) {
    file = H5Fopen(("ufs:" + path).c_str(), H5F_ACC_RDWR, access);
  }
  return {file, "open " + path};
}

void finish_partial_file(const std::string& path, const Contents& contents,
                         const std::vector<std::uint64_t>& digests) {
  Handle file(H5Fopen(path.c_str(), H5F_ACC_RDWR, oldest_format()), "open " + path);
  record_digests(file, contents, digests);
  file.close_file();
}

}  // namespace kindling::detail

// Opens a job's datasets, and syncs its file.

#include "hdf5/outputs.hpp"

namespace kindling::detail {

const Dataset& OpenDatasets::operator[](std::size_t entry) {
  if (open_entry_ != entry) close();
  open_entry_ = entry;
  return open_ ? *open_ : open_.emplace(group_, contents_.entries[entry].name);
}

void OpenDatasets::close() {
  if (auto closing = std::exchange(open_, std::nullopt)) closing->close();
}

void FileOutput::sync() {
  communicator_.throw_on_all_if_collective_fails(
      [&] { h5::check(H5Fflush(datasets_.group(), H5F_SCOPE_GLOBAL), "sync the file"); });
  // MPI-IO's flush is a sync on every rank. The serial driver's stops at the page cache.
  if (!communicator_.uses_mpi()) data_.sync();
}

CollectiveFileOutput::CollectiveFileOutput(hid_t file, const PosixFile& data,
                                           const Contents& contents,
                                           const Communicator& communicator)
    : FileOutput(file, data, contents, communicator) {
  h5::check(H5Pset_dxpl_mpio(transfer_, H5FD_MPIO_COLLECTIVE), "ask for collective writes");
}

void CollectiveFileOutput::begin_collective_write(std::size_t entry) {
  communicator_.throw_on_all_if_collective_fails([&] { datasets_[entry]; });
}

}  // namespace kindling::detail

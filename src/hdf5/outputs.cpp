// Opens a job's datasets, and syncs its file.

#include "hdf5/outputs.hpp"

namespace kindling::detail {

const Dataset& OpenDatasets::operator[](std::size_t entry) {
  if (!open_ || open_entry_ != entry) open_.emplace(group_, contents_.entries[entry].name);
  open_entry_ = entry;
  return *open_;
}

void FileOutput::sync() {
  team_.agree_after_collective(
      [&] { h5::check(H5Fflush(datasets_.group(), H5F_SCOPE_GLOBAL), "sync the file"); });
  // The serial driver's flush stops at the page cache.
  team_.agree([&] { data_.sync(); });
}

CollectiveFileOutput::CollectiveFileOutput(hid_t file, const PosixFile& data,
                                           const Contents& contents, const Team& team, bool grows)
    : FileOutput(file, data, contents, team), grows_(grows) {
  h5::check(H5Pset_dxpl_mpio(transfer_, H5FD_MPIO_COLLECTIVE), "ask for collective writes");
}

void CollectiveFileOutput::begin_turn(std::size_t entry, std::int64_t most_bytes) {
  // A collective write may hang, or lose data unseen, when the disk fills. So stop short of that.
  if (grows_) {
    const std::int64_t most = (most_bytes / 8 * 9 + (64 << 10)) * team_.size();
    team_.agree([&] { data_.require_room(most, data_.size() + most); });
  }
  team_.agree_after_collective([&] { datasets_[entry]; });
}

}  // namespace kindling::detail

// The outputs that write through HDF5: the method mpiio, and an application's own file.

#pragma once

#include <optional>

#include "core/files.hpp"
#include "hdf5/dataset.hpp"
#include "job/contents.hpp"
#include "job/job.hpp"
#include "job/output.hpp"

namespace kindling::detail {

/// The datasets of a job's entries, of which the last one used stays open.
class OpenDatasets {
 public:
  OpenDatasets(hid_t group, const Contents& contents) : group_(group), contents_(contents) {}

  hid_t group() const { return group_; }
  const Dataset& operator[](std::size_t entry);
  void close();

 private:
  hid_t group_;
  const Contents& contents_;
  std::optional<Dataset> open_;
  std::size_t open_entry_ = 0;
};

/// Datasets that exist in a group, to which each rank writes by itself.
class DatasetOutput : public Output {
 public:
  /// `file` is the group's file as this rank has opened it, if it is to be synced.
  DatasetOutput(hid_t group, const Contents& contents, const PosixFile* file = nullptr)
      : contents_(contents), file_(file), datasets_(group, contents) {}

  /// An application's own values are written independently, whatever the options.
  void write_given_values(Job& job);
  void take(std::size_t entry, const MadeSlab& made) override;
  void flush() override;
  void sync() override;

 protected:
  const Contents& contents_;
  const PosixFile* file_;
  OpenDatasets datasets_;
  h5::Handle transfer_ = h5::properties(H5P_DATASET_XFER);
};

/// The same through collective writes. MPI-IO's aggregators can report success for data that never
/// arrived, so each slab is read back before it may be recorded.
class CollectiveOutput final : public DatasetOutput {
 public:
  CollectiveOutput(hid_t file, std::string path, const Contents& contents,
                   const Communicator& communicator, bool has_short_pieces);

  Pace pace() const override { return Pace::collective; }
  void take(std::size_t entry, const MadeSlab& made) override;
  void begin_collective_write(std::size_t entry) override;
  void write_nothing(std::size_t entry) override { datasets_[entry].write_nothing(transfer_); }
  void flush() override;
  void sync() override;

  /// Whether some slab could not be read, so that it is not known to have arrived.
  bool has_unread_slabs() const { return has_unread_slabs_; }

 private:
  void read_back();

  std::string path_;
  const Communicator& communicator_;
  /// Short pieces are read back collectively too.
  bool has_short_pieces_;
  /// A collective write that has not been read back, and this rank's slab in it, if it had one.
  struct Write {
    std::size_t entry;
    std::vector<Box> boxes{};
    std::uint64_t digest = 0;
  };
  std::vector<Write> unchecked_;
  bool has_unread_slabs_ = false;
};

/// Whether a dataset holds these boxes with this digest.
bool has_digest(const Dataset& dataset, const Entry& entry, const std::vector<Box>& boxes,
                std::uint64_t digest, hid_t transfer = H5P_DEFAULT);

/// Throws that a file has lost values, as `sign` shows.
[[noreturn]] void fail_for_lost_values(const std::string& path, const std::string& sign);

}  // namespace kindling::detail

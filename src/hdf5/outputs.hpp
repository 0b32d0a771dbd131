// The outputs that put values into HDF5 datasets.

#pragma once

#include <optional>

#include "core/files.hpp"
#include "hdf5/dataset.hpp"
#include "job/contents.hpp"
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
class GroupOutput : public Output {
 public:
  GroupOutput(hid_t group, const Contents& contents) : datasets_(group, contents) {}

  void take(std::size_t entry, const Box& box, const std::byte* values) override {
    datasets_[entry].write(box, values, transfer_);
  }
  bool stores() const override { return true; }
  /// Throws if what HDF5 has buffered cannot be written.
  void close() { datasets_.close(); }

 protected:
  OpenDatasets datasets_;
  h5::Handle transfer_ = h5::properties(H5P_DATASET_XFER);
};

/// The output into the job's own file, which it can sync. `data` is that file, opened by this rank.
class FileOutput : public GroupOutput {
 public:
  FileOutput(hid_t file, const PosixFile& data, const Contents& contents,
             const Communicator& communicator)
      : GroupOutput(file, contents), data_(data), communicator_(communicator) {}

  void start_sync() override { data_.start_write_back(); }
  void sync() override;

 protected:
  const PosixFile& data_;
  const Communicator& communicator_;
};

/// The same through collective writes.
class CollectiveFileOutput final : public FileOutput {
 public:
  CollectiveFileOutput(hid_t file, const PosixFile& data, const Contents& contents,
                       const Communicator& communicator);

  bool is_collective() const override { return true; }
  void begin_collective_write(std::size_t entry) override;
  void write_nothing(std::size_t entry) override { datasets_[entry].write_nothing(transfer_); }
};

}  // namespace kindling::detail

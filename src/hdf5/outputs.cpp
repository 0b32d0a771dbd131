// Writes slabs to datasets, independently or collectively.

#include "hdf5/outputs.hpp"

#include "core/error.hpp"
#include "core/text.hpp"

namespace kindling::detail {

const Dataset& OpenDatasets::operator[](std::size_t entry) {
  if (open_entry_ != entry) close();
  open_entry_ = entry;
  return open_ ? *open_ : open_.emplace(group_, contents_.entries[entry].name);
}

void OpenDatasets::close() {
  if (auto closing = std::exchange(open_, std::nullopt)) closing->close();
}

void DatasetOutput::write_given_values(Job& job) {
  job.hand_over_given_values([&](std::size_t entry, const Box& box, const std::byte* values) {
    datasets_[entry].write(box, values, H5P_DEFAULT);
  });
}

void DatasetOutput::take(std::size_t entry, const MadeSlab& made) {
  for_each_box(made.boxes, made.values, contents_.entries[entry].dtype,
               [&](const Box& box, const std::byte* values) {
                 datasets_[entry].write(box, values, transfer_);
               });
}

void DatasetOutput::flush() { datasets_.close(); }

// MPI_File_sync is collective. An independent write has reached the system when it returns, so the
// system's own sync does as much, and waits for no other rank.
void DatasetOutput::sync() {
  flush();
  file_->sync();
}

CollectiveOutput::CollectiveOutput(hid_t file, std::string path, const Contents& contents,
                                   const Communicator& communicator, bool has_short_pieces)
    : DatasetOutput(file, contents),
      path_(std::move(path)),
      communicator_(communicator),
      has_short_pieces_(has_short_pieces) {
  h5::check(H5Pset_dxpl_mpio(transfer_, H5FD_MPIO_COLLECTIVE), "ask for collective writes");
}

void CollectiveOutput::begin_collective_write(std::size_t entry) {
  communicator_.throw_on_all_if_collective_fails([&] { datasets_[entry]; });
  unchecked_.push_back({entry});
}

void CollectiveOutput::take(std::size_t entry, const MadeSlab& made) {
  DatasetOutput::take(entry, made);
  unchecked_.back() = {entry, made.boxes, made.digest.value()};
}

void CollectiveOutput::read_back() {
  const hid_t transfer = has_short_pieces_ ? static_cast<hid_t>(transfer_) : H5P_DEFAULT;
  const Entry* differing = nullptr;
  for (const Write& write : std::exchange(unchecked_, {})) {
    const Entry& entry = contents_.entries[write.entry];
    try {
      communicator_.throw_on_all_if_collective_fails([&] {
        const Dataset& dataset = datasets_[write.entry];
        if (write.boxes.empty()) return dataset.read_nothing(transfer);
        if (has_digest(dataset, entry, write.boxes, write.digest, transfer)) return;
        // Open MPI reports success for a failed read too, which the serial driver does not.
        const Dataset again(h5::open_to_read(path_), entry.name);
        if (!has_digest(again, entry, write.boxes, write.digest)) differing = &entry;
      });
    } catch (const AbandonedCollective&) {
      throw;
    } catch (const SystemError&) {
      has_unread_slabs_ = true;
    }
  }
  communicator_.throw_on_all_if_any_fails([&] {
    if (differing != nullptr)
      fail_for_lost_values(path_, in_quotes(differing->name) + " has other values");
  });
}

void CollectiveOutput::flush() {
  read_back();
  communicator_.throw_on_all_if_collective_fails([&] { datasets_.close(); });
}

void CollectiveOutput::sync() {
  communicator_.throw_on_all_if_collective_fails(
      [&] { h5::check(H5Fflush(datasets_.group(), H5F_SCOPE_GLOBAL), "sync the file"); });
  read_back();
}

bool has_digest(const Dataset& dataset, const Entry& entry, const std::vector<Box>& boxes,
                std::uint64_t digest, hid_t transfer) {
  std::vector<std::byte> values;
  for (const Box& box : boxes) {
    values.resize(product(box.extent) * element_size(entry.dtype));
    dataset.read(box, values.data(), transfer);
    digest -= digest_boxes({box}, entry, values.data());
  }
  return digest == 0;
}

void fail_for_lost_values(const std::string& path, const std::string& sign) {
  fail<SystemError>(path, "does not hold what was written (", sign,
                    "); the disk or a quota may be full, or the hosts' caches may undo each "
                    "other's writes");
}

}  // namespace kindling::detail

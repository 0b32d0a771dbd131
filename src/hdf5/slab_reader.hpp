// Reading a file's datasets slab by slab on all ranks, for their digests or to compare them.

#pragma once

#include <map>

#include "hdf5/outputs.hpp"
#include "job/file_io.hpp"

namespace kindling::detail {

/// How the ranks read a file, and share that work.
struct Reading {
  Method method = Method::automatic;
  bool collective = false;
  /// Whether the file's pages are first dropped from the cache.
  bool drops_cache = false;
  /// As for a write, and so the same blocks.
  Shape grid{};
  /// Each rank reads the share of the rank that is this many places further on.
  std::int64_t shift = 0;
  /// It is called with an estimate of the bytes that all ranks have read, and with the total.
  std::function<void(std::int64_t done, std::int64_t total)> progress{};
};

/// What a rank must know of an entry's dataset to find its share, without opening it.
struct StoredDataset {
  /// The part beside the file that has it, if any.
  std::string part{};
  /// The chunk, if chunks are best read whole.
  Shape chunk{};
  /// Where its values start, if they can be read without HDF5, or else 0.
  std::int64_t address = 0;
};

/// Collects the errors of datasets that could not be read, so that the others can still be read.
class ReadFailures {
 public:
  /// Calls `read`, unless this entry has failed before, and says whether it succeeded.
  bool attempt(std::size_t entry, FunctionRef<void()> read);
  /// Gives every rank the failures of all. Collective.
  void share(const Communicator& communicator);

  const std::map<std::size_t, std::string>& by_entry() const { return messages_; }
  /// Whether the fault may be a passing one of the file system, and not damage to the file.
  bool may_pass() const { return may_pass_; }

 private:
  std::map<std::size_t, std::string> messages_;
  bool may_pass_ = false;
};

struct StoredDigests {
  std::vector<std::uint64_t> digests;
  ReadFailures failures{};
  /// Whether any rank has read past the page cache.
  bool is_direct = false;
};

/// A rank opens only the datasets of its own share, and reads each slab while it works on the last.
class SlabReader {
 public:
  SlabReader(std::string path, const Contents& contents, const std::vector<StoredDataset>& datasets,
             const Reading& reading, const Communicator& communicator, RankTotals& totals);

  const Schedule& schedule() const { return schedule_; }
  const Share& share() const { return share_; }

  /// It gets each slab of the share in turn. The values are null if they could not be read.
  using Visitor = FunctionRef<void(const Slab& slab, const std::byte* values)>;
  /// Collective.
  StoredDigests read(Visitor visit = [](const Slab&, const std::byte*) {});

 private:
  /// Slabs of one task that are read at one time.
  struct Batch {
    std::vector<Slab> slabs;
    /// Whether another thread is reading them.
    bool is_started = false;
  };
  /// Takes the next slabs from the share, and starts to read them if they need no HDF5.
  Batch start_batch();
  /// The pieces of the file that hold a slab, or none if they are unknown or short.
  std::vector<ByteRange> ranges_of(const Slab& slab) const;
  const std::byte* read_through_hdf5(const Slab& slab, hid_t transfer);
  const Dataset& dataset_of(std::size_t entry);
  std::string path_of(std::size_t entry) const;
  void take(const Slab& slab, const std::byte* values, Visitor visit);
  void read_independently(Visitor visit);
  void read_collectively(Visitor visit);

  std::string path_;
  const Contents& contents_;
  const std::vector<StoredDataset>& datasets_;
  const Reading& reading_;
  const Communicator& communicator_;
  RankTotals& totals_;
  Schedule schedule_;
  Share share_;
  /// The slabs that have not been started, and the first of them.
  Share rest_;
  std::optional<Slab> next_;
  StoredDigests found_;
  std::int64_t bytes_done_ = 0;
  /// The file that HDF5 has open, and its path.
  std::optional<h5::Handle> file_;
  std::string open_path_;
  std::optional<OpenDatasets> open_datasets_;
  std::vector<std::byte> through_hdf5_;
  std::optional<DataFile> data_;
  DoubleBuffer buffers_;
};

}  // namespace kindling::detail

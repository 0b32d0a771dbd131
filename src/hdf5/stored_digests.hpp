// Digesting what a file really holds.

#pragma once

#include <map>

#include "hdf5/handle.hpp"
#include "job/rank_totals.hpp"
#include "job/schedule.hpp"
#include "job/share.hpp"

namespace kindling::detail {

/// How the ranks share the reading of a file.
struct Reading {
  /// Each rank reads the share of the rank that is this many places further on.
  std::int64_t shift = 0;
  /// It is called with an estimate of the bytes that all ranks have read, and with the total.
  std::function<void(std::int64_t done, std::int64_t total)> progress{};

  RankAndSize place(const Communicator& communicator) const {
    return {(communicator.rank() + shift % communicator.size()) % communicator.size(),
            communicator.size()};
  }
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
};

/// Reads and digests each entry's dataset, with the ranks sharing the work. It is collective.
StoredDigests stored_digests(hid_t file, const Contents& contents, const Communicator& communicator,
                             RankTotals& totals, const Reading& reading = {});

/// Whether an uncompressed file holds the slabs that its journal recorded last, which an older copy
/// of the file would not. It checks the slab before each gap, and is collective.
bool holds_latest_slabs(hid_t file, const Contents& contents, const Schedule& schedule,
                        Journal& journal, const Communicator& communicator);

/// The number of bytes that are read at a time.
inline constexpr std::int64_t read_slab_bytes = 1 << 20;

}  // namespace kindling::detail

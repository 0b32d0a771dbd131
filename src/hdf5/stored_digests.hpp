// Digesting what a file really holds.

#pragma once

#include <map>
#include "hdf5/handle.hpp"
#include "job/schedule.hpp"
#include "job/share.hpp"
#include "job/tally.hpp"

namespace kindling::detail {

/// How the ranks share the reading of a file.
struct Reading {
  /// Each takes the share of the rank so many places on.
  std::int64_t shift = 0;
  /// Told the bytes that all have read, as far as this rank can tell, and have to.
  std::function<void(std::int64_t done, std::int64_t total)> progress{};

  Place place(const Team& team) const {
    return {(team.rank() + shift % team.size()) % team.size(), team.size()};
  }
};

/// Why some datasets could not be read, which need not keep the others from being read.
class ReadFailures {
 public:
  /// Calls `read`, unless this entry has failed before, and says whether it succeeded.
  bool attempt(std::size_t entry, FunctionRef<void()> read);
  /// Gives every rank the failures of all. Collective.
  void share(const Team& team);

  const std::map<std::size_t, std::string>& by_entry() const { return messages_; }
  /// Whether the fault may be the file system's, and not the file's.
  bool may_pass() const { return may_pass_; }

 private:
  std::map<std::size_t, std::string> messages_;
  bool may_pass_ = false;
};

struct StoredDigests {
  std::vector<std::uint64_t> digests;
  ReadFailures failures{};
};

/// Of each entry's dataset, read by all ranks together. Collective.
StoredDigests stored_digests(hid_t file, const Contents& contents, const Team& team, Tally& tally,
                             const Reading& reading = {});

/// Whether an uncompressed file holds the slabs that its journal recorded last, as an older copy of
/// it would not: those before each gap. Collective.
bool holds_latest_slabs(hid_t file, const Contents& contents, const Schedule& schedule,
                        Journal& journal, const Team& team);

/// Read at a time.
inline constexpr std::int64_t read_slab_bytes = 1 << 20;

}  // namespace kindling::detail

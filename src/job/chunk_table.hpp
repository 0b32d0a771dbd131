// Where in its file each chunk of a compressed job lies.

#pragma once

#include <vector>

#include "job/journal.hpp"
#include "job/schedule.hpp"
#include "job/share.hpp"

namespace kindling::detail {

/// The chunks are numbered entry after entry, row-major within each; a scalar counts as one. Their
/// places are kept in the journal and not in memory. Each rank of each run appends them to a log on
/// pages of its own, and at the end the first rank sorts all logs into a table.
class ChunkTable {
 public:
  struct Location {
    std::int64_t address;
    std::int64_t bytes;
  };

  ChunkTable(const Journal& journal, const Contents& contents, const Geometry& geometry,
             const Schedule& schedule);

  std::int64_t first_of(std::size_t entry) const { return firsts_[entry]; }
  std::int64_t count_of(std::size_t entry) const { return firsts_[entry + 1] - firsts_[entry]; }

  struct Record {
    std::int64_t chunk;
    Location location;
    /// It makes the size divide that of a page.
    std::int64_t unused = 0;
  };
  /// Gives this rank a log with room for the chunks of its share. Collective.
  void begin_log(const Share& share, const Communicator& communicator);
  void append(const std::vector<Record>& records);
  /// Where a chunk was made twice, the later run's place is the one that stays.
  void read_logs() const;
  /// Throws if one of them has no place.
  std::vector<Location> get(std::int64_t first, std::int64_t count) const;

 private:
  std::int64_t offset_of(std::int64_t chunk) const;
  std::int64_t start_of_logs() const;

  const PosixFile& file_;
  std::int64_t start_;
  std::int64_t end_of_log_ = 0;
  /// The most chunks in a slab of each task.
  std::vector<std::int64_t> chunks_per_slab_;
  std::vector<std::int64_t> firsts_;
};

}  // namespace kindling::detail

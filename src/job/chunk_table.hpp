// Where in its file each chunk of a compressed job lies.

#pragma once

#include <vector>

#include "job/journal.hpp"
#include "job/schedule.hpp"

namespace kindling::detail {

/// The chunks are numbered entry after entry, row-major within each; a scalar counts as one. Their
/// places are kept in the journal and not in memory, and only the first rank reads or writes them.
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

  /// Records the places of the chunks from number `first` on.
  void put(std::int64_t first, const std::vector<Location>& places) const;
  /// Throws if one of them was never put.
  std::vector<Location> get(std::int64_t first, std::int64_t count) const;

 private:
  std::int64_t offset_of(std::int64_t chunk) const;

  const PosixFile& file_;
  std::int64_t start_;
  std::vector<std::int64_t> firsts_;
};

}  // namespace kindling::detail

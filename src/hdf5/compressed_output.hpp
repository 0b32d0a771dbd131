// The output of a compressed job.

#pragma once

#include <span>
#include <vector>

#include "job/chunk_table.hpp"
#include "job/output.hpp"

namespace kindling::detail {

/// Each rank compresses the chunks of its slabs, and at the end of a round all append theirs to the
/// file, side by side. HDF5 takes no part, and its metadata stays as it was created until
/// `make_readable`: so a rank that fails leaves none waiting, and a kill spoils nothing.
class CompressedOutput final : public Output {
 public:
  /// Collective. Drops what an earlier run appended after its last checkpoint.
  CompressedOutput(const PosixFile& data, Journal& journal, const Contents& contents,
                   const Geometry& geometry, const Schedule& schedule, const Share& share,
                   const Communicator& communicator, bool syncs);

  /// The slab starts at a chunk, and ends at one or at the tensor's edge.
  void take(std::size_t entry, const MadeSlab& made) override;
  Pace pace() const override { return Pace::rounds; }
  bool is_full() const override;
  void end_round() override;
  void flush() override;
  void sync() override;

  /// Tells HDF5 where the chunks lie, once all are written. Only the root rank calls it.
  void make_readable(bool sync) const;

 private:
  void hold(std::int64_t chunk, std::span<const std::byte> stored);

  const PosixFile& data_;
  Journal& journal_;
  const Contents& contents_;
  const Geometry& geometry_;
  const Communicator& communicator_;
  bool syncs_;
  /// What the ranks append starts at a multiple of this, so that no two write one page.
  std::int64_t alignment_;
  ChunkTable table_;
  /// The end of the appended chunks, which is the same on all ranks. The index goes there, so every
  /// job that finishes this file writes the same index in the same place.
  std::int64_t end_ = 0;
  /// No chunk may be appended before this address.
  std::int64_t first_free_ = 0;
  /// The compressed chunks that this rank appends at the end of the round.
  std::vector<std::byte> pending_chunks_;
  /// Their places, counted from the first.
  std::vector<ChunkTable::Record> held_;
};

}  // namespace kindling::detail

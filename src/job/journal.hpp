// Which of a job's slabs are safely in its file.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files.hpp"
#include "job/geometry.hpp"

namespace kindling::detail {

/// The record of finished slabs beside a partial file: a header, then one slot for each slab.
/// Ranks write their own slots without a message, and a torn or unwritten one fails its check.
/// A compressed job's ChunkTable follows the slots.
class Journal {
 public:
  explicit Journal(PosixFile file) : file_(std::move(file)) {}
  const PosixFile& file() const { return file_; }

  /// Eight bytes of the header that hold nothing.
  static constexpr std::int64_t unused_offset = 4048;

  struct Header {
    /// It is empty while the file is still being created.
    std::optional<Geometry> geometry{};
    /// Describes the finished file that the job was told to replace, if there was one.
    std::string replaces{};
    /// Where the job took its lock. Releases up to 1.1.0 did not record it.
    std::string host{};
  };

  /// Forgets all slabs.
  void restart(const Header& header, bool sync);
  /// Replaces the journal by a copy with this header, and returns the old one. A job that still
  /// runs keeps the old file, where its records do no harm, and finds that it has been replaced.
  Journal take_over(const Header& header);
  /// Throws if another job has taken over.
  void require_still_held() const;
  /// It gives nothing if the file is not Kindling's journal. Call it before find or note.
  std::optional<Header> read_header();
  bool has_progress() const;
  /// It differs for each partial file, so that a slot from an earlier file fails its check.
  std::uint64_t nonce() const { return nonce_; }

  /// The length of a compressed file at its last checkpoint, if it has had one.
  std::optional<std::int64_t> durable_length() const;
  /// It also syncs, so that no slab's slot can be durable before this is.
  void record_durable_length(std::int64_t length);
  /// The address up to which a compressed job may be writing. The job records it before it writes.
  std::optional<std::int64_t> reserved_length() const;
  void record_reserved_length(std::int64_t length);
  /// The place in the file that follows the slots.
  static std::int64_t end_of_slots(std::int64_t slabs);

  /// The digest of a finished slab. Fast for ascending numbers.
  std::optional<std::uint64_t> find(std::int64_t slab);
  /// Holds a slab back until commit, which the caller makes once the data is durable.
  void note(std::int64_t slab, std::uint64_t digest);
  std::size_t noted() const { return noted_.size(); }
  /// It does not sync, since a record that is lost costs only the making of its slab.
  void commit();

 private:
  struct Slot {
    std::uint64_t digest;
    std::uint64_t check;
  };
  std::string text_of(const Header& header) const;
  std::optional<std::int64_t> length_in(std::int64_t slot) const;
  void put_length(std::int64_t slot, std::int64_t length) const;
  std::uint64_t check_for(std::int64_t slab, std::uint64_t digest) const;

  PosixFile file_;
  std::uint64_t nonce_ = 0;
  Geometry geometry_;
  std::vector<Slot> window_;
  std::int64_t window_start_ = 0;
  std::vector<std::pair<std::int64_t, std::uint64_t>> noted_;
};

}  // namespace kindling::detail

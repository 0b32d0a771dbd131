// Putting a job's values into its partial file, by any method.

#pragma once

#include "hdf5/mpi_io.hpp"
#include "job/output_lock.hpp"
#include "job/rank_totals.hpp"
#include "job/schedule.hpp"

namespace kindling::detail {

using Digests = std::vector<std::uint64_t>;

/// A partial file that has all its metadata.
struct FileToFill {
  /// That of the finished file.
  const std::string& path;
  const Contents& contents;
  const Geometry& geometry;
  const Schedule& schedule;
  /// Only the root rank has it.
  std::optional<OutputLock>& lock;
  Method method;
  bool is_collective;
  bool is_resumed;
  /// Whether the ranks are on several hosts whose page caches may not agree, as on NFS.
  bool has_separate_caches;
};

struct FilledFile {
  /// Each entry's digest, unless the job was stopped.
  std::optional<Digests> digests{};
  /// The one that was in effect.
  Method method = Method::automatic;
  std::optional<MpiIoSettings> mpi_io{};
};

/// Writes the values that the file lacks, and reads them back where a method can lose some
/// unnoticed. Collective.
FilledFile fill_file(const FileToFill& file, const Communicator& communicator,
                     const WriteOptions& options, const OptionSpellings& spellings,
                     RankTotals& totals);

}  // namespace kindling::detail

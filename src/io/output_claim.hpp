#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/entries.hpp"
#include "io/journal.hpp"
#include "io/schedule.hpp"

namespace kindling::detail {

inline std::string partial_path(const std::string& path) { return path + ".partial"; }
inline std::string journal_path(const std::string& path) { return path + ".journal"; }

/// The first rank's exclusive hold on an output, from creating PATH.partial to renaming it.
/// When it ends, a partial file that it made and that has no recorded progress is removed.
class OutputClaim {
 public:
  OutputClaim(std::string path, const Contents& contents, const hdf5::WriteOptions& options);
  OutputClaim(const OutputClaim&) = delete;
  OutputClaim& operator=(const OutputClaim&) = delete;
  ~OutputClaim();

  /// With resume: the entries' digests, if the finished file is there and holds these tensors.
  std::optional<std::vector<std::uint64_t>> finished_digests() const;
  /// The geometry of a partial file that can be continued.
  std::optional<Geometry> resumable_geometry();
  /// Makes the partial file with all its metadata, and an empty journal.
  void create(const Geometry& geometry, bool with_mpi);
  /// Drops recorded progress that has turned out to be false.
  void forget_progress() { journal_.restart("", false); }
  /// Records the digests, and gives the file its final name.
  void finish(const std::vector<std::uint64_t>& digests);

 private:
  void refuse_existing_output() const;
  h5::Handle open_same_tensors(const std::string& path) const;

  std::string path_;
  const Contents& contents_;
  const hdf5::WriteOptions& options_;
  bool locked_ = false;
  Journal journal_;
  bool owns_partial_ = false;
};

/// An MPI_Info of the options' hints, to be freed by the caller.
MPI_Info hints_of(const hdf5::WriteOptions& options);

}  // namespace kindling::detail

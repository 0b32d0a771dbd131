// A job's lock on its output's name, from creating PATH.partial to renaming it.

#pragma once

#include <optional>
#include <string>

#include "core/utility.hpp"
#include "job/journal.hpp"

namespace kindling::detail {

// Here a path is that of the finished file, with symbolic links already followed.

inline std::string partial_path(const std::string& path) { return path + ".partial"; }
inline std::string journal_path(const std::string& path) { return path + ".journal"; }

/// Whether an unfinished job was told to replace the very file that is there now.
bool is_being_replaced(const std::string& path);
/// One whose job ended while creating it does not count, since its metadata may be torn.
bool has_partial_file(const std::string& path);
/// The partial file, or else the output.
std::string file_to_resume(const std::string& path);

/// Only the root rank holds it. Its destructor removes a partial file that it made and that has no
/// recorded progress. It knows nothing of the file's contents.
class OutputLock {
 public:
  OutputLock(std::string path, const WriteOptions& options, const OptionSpellings& spellings);
  OutputLock(const OutputLock&) = delete;
  OutputLock& operator=(const OutputLock&) = delete;
  ~OutputLock();

  /// Gives the geometry of a partial file that can be continued, and throws if a file is in the
  /// way. It calls `require_same_tensors` for a file that is to be resumed, and
  /// `require_same_storage` if its progress is to be kept.
  std::optional<Geometry> resumable_geometry(FunctionRef<void()> require_same_tensors,
                                             FunctionRef<void()> require_same_storage);

  /// Starts afresh. `create` makes the partial file, empty, and must fail if it exists; `lay_out`
  /// gives it all but its values.
  void start(const Geometry& geometry, FunctionRef<void()> create, FunctionRef<void()> lay_out);

  /// How long start() waited for its sync.
  double sync_seconds() const { return sync_seconds_; }
  /// Throws if the partial file has been removed, replaced or taken over since the job took it.
  void require_still_held() const;
  /// Drops recorded progress that has turned out to be false.
  void forget_progress() { journal_.restart(header_for({}), false); }
  /// Gives the finished file its final name.
  void publish();
  /// Renames the file to say that it has failed, and returns the new name.
  std::string set_aside();

 private:
  Journal::Header header_for(const std::optional<Geometry>& geometry) const;
  void shut_out_earlier_job(const Journal::Header& earlier);
  void rename_to(const std::string& path);
  void refuse_existing_output() const;
  void require_same_compression(const Geometry& recorded) const;

  std::string path_;
  std::string partial_;
  const WriteOptions& options_;
  OptionSpellings spellings_;
  bool locked_ = false;
  double sync_seconds_ = 0;
  Journal journal_;
  /// See Journal::Header.
  std::string replaces_;
  /// The partial file, once it is this job's.
  std::optional<PosixFile> held_;
};

}  // namespace kindling::detail

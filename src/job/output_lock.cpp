// Locks an output, decides whether it can be resumed, and renames it when it is whole.

#include "job/output_lock.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "core/error.hpp"
#include "core/files.hpp"
#include "core/system.hpp"
#include "core/text.hpp"

namespace kindling::detail {
namespace {

void require_usable_names(const std::string& path) {
  if (path.empty() || path.back() == '/' || is_irregular(path))
    throw Error(concat("the output ", in_quotes(path), " is not a regular file"));
  // Writing to one of these through a FIFO or a link would wait for ever, or spoil another file.
  for (const std::string& own : {partial_path(path), journal_path(path)}) {
    if (is_irregular(own)) fail(own, "is in the way, and is not a regular file; move it");
  }
  if (access(folder_of(path).c_str(), W_OK) != 0) {
    throw SystemError(concat("cannot write ", path, " in the folder ", folder_of(path), ": ",
                             std::strerror(errno)));
  }
}

/// The journal doubles as the lock, since it is there exactly while a job is unfinished.
PosixFile locked_journal(const std::string& path, bool& locked) {
  require_usable_names(path);
  for (;;) {
    PosixFile file(journal_path(path), O_RDWR | O_CREAT | O_NOFOLLOW);
    const PosixFile::Lock lock = file.try_lock();
    if (lock == PosixFile::Lock::busy) fail<SystemError>(path, "another job is writing it");
    locked = lock == PosixFile::Lock::held;
    // The job before may have removed the journal between our opening and locking it.
    if (file.is_linked()) return file;
  }
}

std::optional<Journal::Header> header_of(const std::string& path) {
  const std::string journal = journal_path(path);
  if (is_irregular(journal) || access(journal.c_str(), R_OK) != 0) return std::nullopt;
  return Journal(PosixFile(journal, O_RDONLY)).read_header();
}

}  // namespace

bool is_being_replaced(const std::string& path) {
  const auto header = header_of(path);
  return header && !header->replaces.empty() && header->replaces == stamp_of(path);
}

bool has_partial_file(const std::string& path) {
  if (!path_exists(partial_path(path))) return false;
  const auto header = header_of(path);
  return !header || header->geometry;
}

std::string file_to_resume(const std::string& path) {
  return has_partial_file(path) ? partial_path(path) : path;
}

OutputLock::OutputLock(std::string path, const WriteOptions& options,
                       const OptionSpellings& spellings)
    : path_(std::move(path)),
      partial_(partial_path(path_)),
      options_(options),
      spellings_(spellings),
      journal_(locked_journal(path_, locked_)) {
  const auto header = journal_.read_header();
  if (!header && journal_.file().size() > 0) {
    if (journal_.file().status().st_nlink > 1)
      fail(journal_path(path_), "is in the way, and is a link to another file; move it");
    if (!path_exists(partial_) && !options.force) {
      fail_in_the_way(journal_path(path_),
                      "is in the way, and is not Kindling's journal; move it, or use ",
                      spellings_.force);
    }
  }
  if (options.force) replaces_ = stamp_of(path_);
  if (options.resume && header) replaces_ = header->replaces;
}

OutputLock::~OutputLock() {
  try {
    if (!journal_.file().is_linked() && path_exists(journal_path(path_))) return;  // taken over
    if (held_ && held_->is_linked() && !journal_.has_progress()) unlink(partial_.c_str());
    const bool is_spent = (locked_ || held_) && !path_exists(partial_);
    if ((is_spent || journal_.file().size() == 0) && journal_.file().is_linked())
      unlink(journal_path(path_).c_str());
  } catch (const std::exception&) {
    return;  // what cannot be examined is left
  }
}

Journal::Header OutputLock::header_for(const std::optional<Geometry>& geometry) const {
  return {geometry, replaces_, host_name()};
}

// A lock proves that the earlier job has ended only on its own host, since locks may be node-local.
// Otherwise it may only be suspended, and go on writing when it wakes.
void OutputLock::shut_out_earlier_job(const Journal::Header& earlier) {
  if (locked_ && earlier.host == host_name()) return;
  const Journal old = journal_.take_over({earlier.geometry, earlier.replaces, host_name()});
  // It checks its journal after each reservation, so it appends nothing beyond the last one.
  const auto reserved = old.reserved_length();
  const auto durable = journal_.durable_length();
  if (!held_ || !reserved || !durable || *reserved <= *durable) return;
  if (held_->size() < *reserved) held_->truncate(*reserved);
  held_->sync();
  journal_.record_durable_length(*reserved);
}

void OutputLock::refuse_existing_output() const {
  if (path_exists(path_) && !options_.force && stamp_of(path_) != replaces_)
    fail_in_the_way(path_, "already exists; use ", spellings_.force, " to replace it");
}

void OutputLock::require_same_compression(const Geometry& recorded) const {
  if ((recorded.compression > 0) == (options_.compression > 0)) return;
  fail_in_the_way(partial_, "was begun ", recorded.compression > 0 ? "with" : "without",
                  " compression; continue it that way, or use ", spellings_.force,
                  " to start again");
}

std::optional<Geometry> OutputLock::resumable_geometry(FunctionRef<void()> require_same_tensors,
                                                       FunctionRef<void()> require_same_storage) {
  refuse_existing_output();
  if (!path_exists(partial_) || options_.force) return std::nullopt;
  const auto header = journal_.read_header();
  if (!options_.resume) {
    if (locked_ && header && !journal_.has_progress()) return std::nullopt;
    fail_in_the_way(
        partial_,
        locked_ ? "is an unfinished job"
                : "belongs to a job that may still run (this file system has no locks to tell)",
        "; use ", spellings_.resume, " to continue it or ", spellings_.force, " to start again");
  }
  const std::int64_t size = PosixFile(partial_, O_RDONLY).size();
  const bool ended_while_creating = (header && !header->geometry) || size == 0;
  if (ended_while_creating) return std::nullopt;
  require_same_tensors();
  if (!header) return std::nullopt;
  const Geometry& recorded = header->geometry.value();
  const bool involves_compression = recorded.compression > 0 || options_.compression > 0;
  if (involves_compression && !journal_.has_progress()) return std::nullopt;
  require_same_compression(recorded);
  require_same_storage();
  if (const auto length = journal_.durable_length(); length && size < *length) {
    fail_in_the_way(partial_, "is truncated: it has ", size, " of the ", *length,
                    " bytes that were written; use ", spellings_.force, " to start again");
  }
  held_.emplace(partial_, O_WRONLY);
  shut_out_earlier_job(*header);
  return recorded;
}

void OutputLock::start(const Geometry& geometry, FunctionRef<void()> create,
                       FunctionRef<void()> lay_out) {
  const Journal::Header while_creating = header_for({});
  const bool starts_over = path_exists(partial_);
  if (const auto earlier = journal_.read_header(); earlier && starts_over)
    shut_out_earlier_job(*earlier);
  // The header comes first, so that a job killed from here on is known to have left nothing of
  // value.
  if (starts_over || locked_) journal_.restart(while_creating, options_.sync && starts_over);
  if (starts_over) unlink(partial_.c_str());
  // Without locks, this is what keeps out a second job that starts at the same moment.
  create();
  const PosixFile& partial = held_.emplace(partial_, O_WRONLY);
  if (!locked_) journal_.restart(while_creating, false);
  Permissions(path_).give_to(partial_, S_IRUSR | S_IWUSR);
  lay_out();
  const Stopwatch watch;
  partial.sync();
  sync_seconds_ = watch.seconds();
  // Without this header a job starts over, which would also remove its finished parts.
  journal_.restart(header_for(geometry), options_.sync && geometry.files > 1);
  journal_.file().flush();
}

void OutputLock::require_still_held() const {
  if (!held_.value().is_linked())
    fail<SystemError>(partial_, "was removed or replaced while the job was writing it");
  journal_.require_still_held();
}

void OutputLock::rename_to(const std::string& path) {
  if (options_.sync) held_.value().sync();
  require_still_held();
  if (path == path_) refuse_existing_output();
  const Permissions of_replaced(path_);
  PosixFile(partial_, O_PATH).rename_to(path);
  of_replaced.give_to(path);
  if (options_.sync && access(folder_of(path).c_str(), R_OK) == 0)
    PosixFile(folder_of(path), O_RDONLY).sync();
}

void OutputLock::publish() { rename_to(path_); }

std::string OutputLock::set_aside() {
  const std::string extension = std::filesystem::path(path_).extension();
  for (int number = 1;; ++number) {
    std::string path = concat(path_.substr(0, path_.size() - extension.size()), ".failed",
                              number > 1 ? concat('-', number) : "", extension);
    if (path_exists(path)) continue;
    rename_to(path);
    return path;
  }
}

}  // namespace kindling::detail

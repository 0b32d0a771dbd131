// Locks an output, decides whether it can be resumed, and renames it when it is whole.

#include "job/claim.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "base/fail.hpp"
#include "base/names.hpp"

namespace kindling::detail {
namespace {

std::string folder_of(const std::string& path) {
  const std::string folder = std::filesystem::path(path).parent_path();
  return folder.empty() ? "." : folder;
}

/// The journal doubles as the lock, since it is there exactly while a job is unfinished.
PosixFile locked_journal(const std::string& path, bool& locked) {
  std::error_code ignored;
  if (path.empty() || path.back() == '/' ||
      (std::filesystem::exists(path, ignored) &&
       !std::filesystem::is_regular_file(path, ignored))) {
    throw Error(concat("the output ", in_quotes(path), " is not a regular file"));
  }
  if (access(folder_of(path).c_str(), W_OK) != 0) {
    throw SystemError(concat("cannot write ", path, " in the folder ", folder_of(path), ": ",
                             std::strerror(errno)));
  }
  for (;;) {
    PosixFile file(journal_path(path), O_RDWR | O_CREAT);
    const PosixFile::Lock lock = file.try_lock();
    if (lock == PosixFile::Lock::busy) fail<SystemError>(path, "another job is writing it");
    locked = lock == PosixFile::Lock::held;
    // The job before may have removed the journal between our opening and locking it.
    if (file.is_linked()) return file;
  }
}

}  // namespace

Claim::Claim(std::string path, const WriteOptions& options, const Terms& terms)
    : path_(std::move(path)),
      options_(options),
      terms_(terms),
      journal_(locked_journal(path_, locked_)) {
  if (journal_.file().size() > 0 && !journal_.read_header() && !path_exists(partial_path(path_)) &&
      !options.force) {
    fail(journal_path(path_), "is in the way, and is not Kindling's journal; move it, or use ",
         terms_.force);
  }
}

Claim::~Claim() {
  if (owns_partial_ && !journal_.has_progress()) unlink(partial_path(path_).c_str());
  const bool is_ours = locked_ || owns_partial_;
  if ((is_ours && !path_exists(partial_path(path_))) || journal_.file().size() == 0)
    unlink(journal_path(path_).c_str());
}

void Claim::refuse_existing_output() const {
  if (path_exists(path_) && !options_.force)
    fail(path_, "already exists; use ", terms_.force, " to replace it");
}

std::optional<Geometry> Claim::resumable_geometry(FunctionRef<void()> require_same_tensors) {
  refuse_existing_output();
  const std::string partial = partial_path(path_);
  if (!path_exists(partial) || options_.force) return std::nullopt;
  const auto header = journal_.read_header();
  if (!options_.resume) {
    if (locked_ && header && !journal_.has_progress()) return std::nullopt;
    fail(partial,
         locked_ ? "is an unfinished job"
                 : "belongs to a job that may still run (this file system has no locks to tell)",
         "; use ", terms_.resume, " to continue it or ", terms_.force, " to start again");
  }
  const bool ended_while_creating =
      (header && !header->geometry) || PosixFile(partial, O_RDONLY).size() == 0;
  if (ended_while_creating) return std::nullopt;
  require_same_tensors();
  // A compressed file's index is rewritten as it grows, so a killed job may have left it in any
  // state.
  if (!header || header->geometry->compression > 0 || options_.compression > 0) return std::nullopt;
  owns_partial_ = true;
  return header->geometry;
}

void Claim::start(const Geometry& geometry, Birth birth, FunctionRef<void()> create) {
  const std::string partial = partial_path(path_);
  const bool replaces = path_exists(partial);
  // The header comes first, so that a job killed from here on is known to have left nothing of
  // value.
  if (replaces || locked_) journal_.restart({}, options_.sync && replaces);
  if (replaces) unlink(partial.c_str());
  // Without locks, this is what keeps out a second job that starts at the same moment.
  if (!locked_ || birth == Birth::here) PosixFile(partial, O_WRONLY | O_CREAT | O_EXCL);
  owns_partial_ = true;
  if (!locked_) journal_.restart({}, false);
  create();
  PosixFile(partial, O_WRONLY).sync();
  journal_.restart({geometry}, options_.sync);
}

void Claim::publish() {
  const std::string partial = partial_path(path_);
  if (options_.sync) PosixFile(partial, O_WRONLY).sync();
  refuse_existing_output();
  if (std::rename(partial.c_str(), path_.c_str()) != 0) {
    throw SystemError(concat("cannot rename ", partial, " to ", path_, ": ", std::strerror(errno)));
  }
  if (options_.sync && access(folder_of(path_).c_str(), R_OK) == 0)
    PosixFile(folder_of(path_), O_RDONLY).sync();
}

}  // namespace kindling::detail

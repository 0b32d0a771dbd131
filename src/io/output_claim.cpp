#include "io/output_claim.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "io/dataset.hpp"
#include "io/digest.hpp"

namespace kindling::detail {
namespace {

using h5::check;
using h5::Handle;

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

Handle layout_access(const hdf5::WriteOptions& options, const Geometry& geometry) {
  Handle access = h5::file_access();
  // The oldest format has no timestamps, and no mark of being open that a killed job would leave
  // set.
  check(H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST), "choose a format");
  if (geometry.compression == 0)
    check(H5Pset_alignment(access, options.alignment, options.alignment), "set the alignment");
  return access;
}

/// Striping is fixed when a file comes into being, and survives the truncation by H5Fcreate.
void create_with_hints(const std::string& path, const hdf5::WriteOptions& options) {
  MPI_Info info = hints_of(options);
  MPI_File file = MPI_FILE_NULL;
  if (MPI_File_open(MPI_COMM_SELF, path.c_str(), MPI_MODE_CREATE | MPI_MODE_WRONLY, info, &file) ==
      MPI_SUCCESS)
    MPI_File_close(&file);
  MPI_Info_free(&info);
}

}  // namespace

MPI_Info hints_of(const hdf5::WriteOptions& options) {
  for (const auto& [key, value] : options.hints) {
    if (key.empty() || value.empty() || key.size() >= MPI_MAX_INFO_KEY ||
        value.size() >= MPI_MAX_INFO_VAL) {
      fail("hints", "MPI takes no key or value that is empty or as long as in ", in_quotes(key),
           " = ", in_quotes(value));
    }
  }
  MPI_Info info = MPI_INFO_NULL;
  MPI_Info_create(&info);
  // ROMIO's aggregators hang when the disk fills.
  if (is_collective(options)) MPI_Info_set(info, "romio_cb_write", "disable");
  for (const auto& [key, value] : options.hints) MPI_Info_set(info, key.c_str(), value.c_str());
  return info;
}

OutputClaim::OutputClaim(std::string path, const Contents& contents,
                         const hdf5::WriteOptions& options)
    : path_(std::move(path)),
      contents_(contents),
      options_(options),
      journal_(locked_journal(path_, locked_)) {
  if (journal_.file().size() > 0 && !journal_.read_header() && !path_exists(partial_path(path_)) &&
      !options.force) {
    fail(journal_path(path_),
         "is in the way, and is not Kindling's journal; move it, or use --force");
  }
}

OutputClaim::~OutputClaim() {
  if (owns_partial_ && !journal_.has_progress()) unlink(partial_path(path_).c_str());
  const bool is_ours = locked_ || owns_partial_;
  if ((is_ours && !path_exists(partial_path(path_))) || journal_.file().size() == 0)
    unlink(journal_path(path_).c_str());
}

void OutputClaim::refuse_existing_output() const {
  if (path_exists(path_) && !options_.force)
    fail(path_, "already exists; use --force to replace it");
}

Handle OutputClaim::open_same_tensors(const std::string& path) const {
  Handle file = open_known_format(path);
  const auto refuse = [&](const auto&... why) {
    fail(path, "cannot be resumed, since ", why...,
         "; choose another output, or use --force to start again");
  };
  if (!h5::integers(file, "kindling_format")) refuse("Kindling did not write it");
  const auto same_recipe = [&](const std::string& name, const std::string& recipe) {
    const hid_t object = H5Oopen(file, name.c_str(), H5P_DEFAULT);
    if (object < 0) refuse("it holds other tensors: there is no ", in_quotes(name));
    const std::string found = h5::text(Handle(object, "open"), "recipe").value_or("none");
    if (found != recipe)
      refuse("it holds other tensors: ", in_quotes(name), " is ", found, ", not ", recipe);
  };
  for (const SparseGroup& group : contents_.groups) same_recipe(group.name, group.recipe);
  for (const Entry& entry : contents_.entries)
    same_recipe(entry.name, entry.recipe.value().to_json());
  if (list_datasets(file).numeric.size() != contents_.entries.size())
    refuse("it holds other tensors besides these");
  return file;
}

std::optional<std::vector<std::uint64_t>> OutputClaim::finished_digests() const {
  if (!options_.resume || !path_exists(path_)) return std::nullopt;
  const Handle file = open_same_tensors(path_);
  std::vector<std::uint64_t> digests;
  for (const Entry& entry : contents_.entries) {
    const auto digest =
        parse_digest(h5::text(Dataset(file, entry.name).id(), "digest").value_or(""));
    if (!digest)
      fail(path_, "is unfinished; name it ", partial_path(path_), " again, or use --force");
    digests.push_back(*digest);
  }
  return digests;
}

std::optional<Geometry> OutputClaim::resumable_geometry() {
  refuse_existing_output();
  const std::string partial = partial_path(path_);
  if (!path_exists(partial) || options_.force) return std::nullopt;
  const auto header = journal_.read_header();
  if (!options_.resume) {
    if (locked_ && header && !journal_.has_progress()) return std::nullopt;
    fail(partial,
         locked_ ? "is an unfinished job"
                 : "belongs to a job that may still run (this file system has no locks to tell)",
         "; use --resume to continue it or --force to start again");
  }
  if (header == "" || PosixFile(partial, O_RDONLY).size() == 0)
    return std::nullopt;  // its job ended while creating it
  open_same_tensors(partial);
  auto geometry = Geometry::from_text(header.value_or(""));
  // A compressed file's index is rewritten as it grows, so a killed job may have left it in any
  // state.
  if (!geometry || geometry->compression > 0 || options_.compression > 0) return std::nullopt;
  owns_partial_ = true;
  return geometry;
}

void OutputClaim::create(const Geometry& geometry, bool with_mpi) {
  const std::string partial = partial_path(path_);
  const bool replaces = path_exists(partial);
  // The header comes first, so that a job killed from here on is known to have left nothing of
  // value.
  if (replaces || locked_) journal_.restart("", options_.sync && replaces);
  if (replaces) unlink(partial.c_str());
  // Without locks, this is what keeps out a second job that starts at the same moment.
  if (!locked_ || !with_mpi || options_.hints.empty())
    PosixFile(partial, O_WRONLY | O_CREAT | O_EXCL);
  owns_partial_ = true;
  if (!locked_) journal_.restart("", false);
  if (with_mpi && !options_.hints.empty()) create_with_hints(partial, options_);

  // HDF5 survives a failed write badly, so find out first whether the file can fit.
  std::int64_t bytes = 4096 + std::ssize(options_.deck) + 1024 * std::ssize(contents_.entries);
  for (const Entry& entry : contents_.entries) {
    const Storing storing = geometry.storing_of(entry);
    if (!storing.as_fill_value)
      bytes += storing.compression == 0 ? entry.bytes() : entry.bytes() / 200;
  }
  PosixFile(partial, O_WRONLY | O_CREAT).require_room(bytes, bytes);

  const Handle creation = h5::properties(H5P_FILE_CREATE);
  check(H5Pset_obj_track_times(creation, false), "turn times off");
  Handle file(
      H5Fcreate(partial.c_str(), H5F_ACC_TRUNC, creation, layout_access(options_, geometry)),
      "create " + partial);
  h5::set_integers(file, "kindling_format", {}, &format_version);
  h5::set_text(file, "deck", options_.deck);
  for (const SparseGroup& group : contents_.groups) create_group(file, group);
  for (const Entry& entry : contents_.entries)
    create_dataset(file, entry, geometry.storing_of(entry));
  file.close_file();
  PosixFile(partial, O_WRONLY).sync();
  journal_.restart(geometry.to_text(), options_.sync);
}

void OutputClaim::finish(const std::vector<std::uint64_t>& digests) {
  const std::string partial = partial_path(path_);
  Handle file(H5Fopen(partial.c_str(), H5F_ACC_RDWR, layout_access({.alignment = 1}, {})),
              "open " + partial);
  for (std::size_t e = 0; e < digests.size(); ++e)
    record_digest(file, contents_.entries[e], digests[e]);
  file.close_file();
  if (options_.sync) PosixFile(partial, O_WRONLY).sync();
  refuse_existing_output();
  if (std::rename(partial.c_str(), path_.c_str()) != 0) {
    throw SystemError(concat("cannot rename ", partial, " to ", path_, ": ", std::strerror(errno)));
  }
  if (options_.sync && access(folder_of(path_).c_str(), R_OK) == 0)
    PosixFile(folder_of(path_), O_RDONLY).sync();
}

}  // namespace kindling::detail

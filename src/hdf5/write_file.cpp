// The life of a job's file: it is locked, created or resumed, filled, and then renamed.

#include "hdf5/write_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "distributed/same_file.hpp"
#include "factories/recipe.hpp"
#include "hdf5/fill_file.hpp"
#include "hdf5/format.hpp"
#include "hdf5/mpi_io.hpp"
#include "hdf5/partial_file.hpp"
#include "hdf5/parts.hpp"
#include "hdf5/xdmf.hpp"
#include "job/job.hpp"
#include "job/output_lock.hpp"

namespace kindling::detail {
namespace {

bool holds(const std::string& path, const Contents& contents) {
  try {
    require_same_tensors(open_known_format(path), contents);
    return true;
  } catch (const SystemError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
}

/// A job that release 1.1.0 began goes on as it began: without a field's spacing among its
/// attributes, and with its recipes uncorrected.
Contents contents_to_write(const std::string& path, const std::vector<hdf5::Item>& given,
                           const Communicator& communicator, const WriteOptions& options) {
  const auto is_recipe = [](const hdf5::Item& item) {
    return std::holds_alternative<Recipe>(item.content);
  };
  std::int64_t goes_on_as_begun = 0;
  const auto as_of_1_1 = [&] {
    std::vector<hdf5::Item> items = given;
    for (hdf5::Item& item : items) {
      if (auto* recipe = std::get_if<Recipe>(&item.content)) *recipe = without_corrections(*recipe);
    }
    return items;
  };
  communicator.on_root([&] {
    if (!options.resume || !std::ranges::all_of(given, is_recipe)) return;
    const std::string begun = file_to_resume(path);
    goes_on_as_begun =
        path_exists(begun) &&
        holds(begun, contents_of(as_of_1_1(), Communicator(MPI_COMM_NULL), options.attributes));
  });
  if (communicator.reduced(goes_on_as_begun, MPI_MAX) != 0)
    return contents_of(as_of_1_1(), communicator, options.attributes);
  std::vector<hdf5::Item> items;
  communicator.throw_on_all_if_any_fails(
      [&] { std::ranges::transform(given, std::back_inserter(items), with_spacing_of_field); });
  return contents_of(items, communicator, options.attributes);
}

/// Gives Method::automatic for direct I/O that may give way to the page cache.
Method method_for(const Contents& contents, const WriteOptions& options) {
  if (options.compression > 0) return Method::posix;
  const bool asks_for_pages = options.method == Method::direct || options.method == Method::posix;
  for (const Entry& entry : contents.entries) {
    if (entry.recipe && entry.recipe->is_reproducible()) continue;
    if (!asks_for_pages) return Method::mpiio;
    fail("method", name_of(options.method), " needs values that any rank can make, and those of ",
         in_quotes(entry.name), " are not; use auto or mpiio");
  }
  if (options.collective || !options.hints.empty()) return Method::mpiio;
  return options.method == Method::automatic && !options.sync ? Method::posix : options.method;
}

/// Writes one file: a job's only one, the one that shows its several parts, or one of those.
class FileWriter {
 public:
  /// `name` is the output as it was given, and `path` is where its links lead. `of_parts` is the
  /// writer of the output, if this file is a part.
  FileWriter(const std::string& name, const std::string& path, const Contents& contents,
             const Communicator& communicator, const WriteOptions& options,
             const OptionSpellings& spellings, RankTotals& totals,
             const FileWriter* of_parts = nullptr)
      : name_(name),
        path_(path),
        partial_(partial_path(path)),
        contents_(contents),
        communicator_(communicator),
        options_(options),
        spellings_(spellings),
        totals_(totals),
        of_parts_(of_parts) {}

  /// Gives each entry's digest, or nothing if the job was stopped.
  std::optional<Digests> write(const Acceptance& accepts) {
    choose_geometry();
    Digests recorded(contents_.entries.size());
    communicator_.on_root([&] { start_ = lock_output(recorded); });
    start_ = static_cast<Start>(communicator_.reduced(static_cast<std::int64_t>(start_), MPI_MAX));
    // The other ranks spent this time waiting for the metadata.
    totals_.metadata += std::min(
        communicator_.reduced(totals_.metadata, MPI_MAX) - totals_.metadata, totals_.rest());
    if (start_ == Start::finished) {
      communicator_.sum_in_place(recorded);
      return recorded;
    }
    if (start_ == Start::resumed) adopt_recorded_geometry();

    schedule_ = schedule_of(contents_, geometry_);
    require_shared_file(journal_path(path_), Journal::unused_offset, communicator_);
    const auto digests = has_parts() ? fill_parts() : fill_single_file();
    if (digests) finish(*digests, accepts);
    return digests;
  }

  WrittenFile result(const std::optional<Digests>& digests) const {
    WrittenFile written{report_on(contents_, schedule_, digests), options_in_effect(), set_aside_,
                        mpi_io_};
    if (start_ == Start::finished) written.report.outcome = WriteReport::Outcome::already_complete;
    if (has_parts()) written.report.slab_bytes = slab_bytes_of_parts_;
    return written;
  }

 private:
  enum class Start : std::uint8_t { fresh, resumed, finished };

  bool has_parts() const { return geometry_.files > 1; }
  bool is_compressed() const { return geometry_.compression > 0; }
  bool writes_together() const {
    return method_ == Method::mpiio && communicator_.uses_mpi() && options_.collective &&
           geometry_.boxes;
  }

  WriteOptions options_in_effect() const {
    WriteOptions used = options_;
    used.method = method_;
    used.files = geometry_.files;
    used.compression = geometry_.compression;
    used.collective = writes_together();
    used.write_constants = geometry_.write_constants;
    used.alignment = geometry_.alignment;
    used.chunked = geometry_.chunked;
    used.chunks = geometry_.chunks;
    used.grid = geometry_.grid;
    return used;
  }

  void choose_geometry() {
    std::tie(node_, nodes_) = communicator_.node_and_nodes();
    const std::int64_t page_bytes = page_size(communicator_);
    communicator_.throw_on_all_if_any_fails([&] {
      geometry_ = Geometry::choose(contents_, options_, communicator_, communicator_.size(),
                                   host_concurrency());
      schedule_of(contents_, geometry_);
      for (const Entry& entry : contents_.entries) {
        if (!entry.recipe && (options_.resume || options_.compression > 0 || options_.files != 1)) {
          fail("write", "only recipes can be resumed or compressed, or go into several files, and ",
               in_quotes(entry.name), " is a tensor");
        }
      }
      method_ = method_for(contents_, options_);
      if (method_ != Method::mpiio && !is_compressed()) geometry_.page_bytes = page_bytes;
      geometry_.files = options_.files == hdf5::file_per_node   ? nodes_
                        : options_.files == hdf5::file_per_rank ? communicator_.size()
                                                                : options_.files;
    });
    communicator_.require_same("write", "the options",
                               concat(geometry_.to_text(), ' ', options_.sync, options_.collective,
                                      options_.resume, ' ', name_of(method_), ' ', options_.files));
    std::int64_t may_differ = 0;
    if (nodes_ > 1 && communicator_.is_root()) {
      const std::string type = file_system_of(folder_of(path_));
      may_differ = type != "lustre" && type != "gpfs";
    }
    has_separate_caches_ = communicator_.reduced(may_differ, MPI_MAX) != 0;
  }

  void adopt_recorded_geometry() {
    geometry_ = Geometry::from_text(communicator_.broadcast(geometry_.to_text())).value();
    if (is_compressed()) return;
    if (geometry_.page_bytes == 0) {
      method_ = Method::mpiio;
    } else if (method_ == Method::mpiio) {
      method_ = Method::automatic;
    }
  }

  void require_to_resume(const std::string& path, FunctionRef<void()> check) const {
    try {
      check();
    } catch (const SystemError&) {
      throw;
    } catch (const Error& why) {
      fail_in_the_way(path, "cannot be resumed, since ", why.what(),
                      "; choose another output, or use ", spellings_.force, " to start again");
    }
  }

  h5::Handle open_to_resume(const std::string& path) const {
    h5::Handle file = open_known_format(path);
    require_to_resume(path, [&] { require_same_tensors(file, contents_); });
    return file;
  }

  void require_storage_asked_for(const std::string& path) const {
    require_to_resume(path,
                      [&] { require_storage(open_known_format(path), contents_, geometry_); });
  }

  bool holds_this_job(const std::string& path) const { return holds(path, contents_); }

  /// Whether `resume` refers to the finished file, and not to a partial file that is to replace it.
  bool asks_after_finished_file() const {
    if (!options_.resume || !path_exists(path_)) return false;
    if (is_being_replaced(path_))
      return has_partial_file(path_) && !holds_this_job(partial_) && holds_this_job(path_);
    if (has_partial_file(path_) && holds_this_job(partial_) && !holds_this_job(path_))
      fail(path_, "is in the way of ", partial_, ", which was not told to replace it; move it");
    return true;
  }

  Digests digests_of_finished_file() const {
    const h5::Handle file = open_to_resume(path_);
    const auto recorded = recorded_digests(file, contents_);
    if (!recorded)
      fail_in_the_way(path_, "is unfinished; name it ", partial_, " again, or use ",
                      spellings_.force);
    require_storage_asked_for(path_);
    if (!recorded_prefix(path_).empty()) {
      for (const Entry& entry : contents_.entries) Dataset(file, entry.name).require_parts();
    }
    return *recorded;
  }

  void lay_out() {
    const Timed timed(totals_.metadata);
    PartMarks marks;
    if (of_parts_ != nullptr) {
      marks.part = std::filesystem::path(path_).filename();
      Permissions(of_parts_->partial_).give_to(partial_);
    }
    if (has_parts()) {
      marks.prefix = unused_prefix(path_, contents_, geometry_);
      marks.mappings = Parts(contents_, geometry_, marks.prefix).mappings();
    }
    lay_out_partial_file(partial_, contents_, geometry_, options_, marks);
  }

  /// Prepares a partial file to be filled, or finds that the file is finished and gives its
  /// digests.
  Start lock_output(Digests& digests) {
    // In a read-only folder no other job can write, so no lock is needed.
    const bool is_read_only = access(folder_of(path_).c_str(), W_OK) != 0;
    if (!is_read_only) output_lock_.emplace(path_, options_, spellings_);
    if (asks_after_finished_file()) {
      digests = digests_of_finished_file();
      return Start::finished;
    }
    OutputLock& lock =
        output_lock_ ? *output_lock_ : output_lock_.emplace(path_, options_, spellings_);
    const auto earlier = lock.resumable_geometry([&] { open_to_resume(partial_); },
                                                 [&] { require_storage_asked_for(partial_); });
    if (earlier) {
      geometry_ = *earlier;
    } else {
      if (of_parts_ == nullptr) require_use_of_chunks(contents_, geometry_);
      // The partial file may be a copy of the finished one, and then has no parts of its own.
      if (const std::string prefix = recorded_prefix(partial_);
          !prefix.empty() && prefix != recorded_prefix(path_))
        remove_parts(path_, prefix);
      lock.start(
          geometry_, [&] { mpi_io_ = create_empty_file(partial_, options_, communicator_); },
          [&] { lay_out(); });
    }
    const PosixFile partial(partial_, O_WRONLY);
    if (const struct stat status = partial.status(); !is_compressed())
      partial.require_room(status.st_size - status.st_blocks * 512, status.st_size);
    return earlier ? Start::resumed : Start::fresh;
  }

  /// The ranks form groups, each of which writes its parts one after another as jobs of their own.
  std::optional<Digests> fill_parts() {
    const Parts parts(
        contents_, geometry_,
        communicator_.broadcast(communicator_.is_root() ? recorded_prefix(partial_) : ""));
    const std::int64_t groups = std::min<std::int64_t>(geometry_.files, communicator_.size());
    const std::int64_t group = options_.files == hdf5::file_per_node && groups == nodes_
                                   ? node_
                                   : communicator_.rank() * groups / communicator_.size();
    Callbacks callbacks(options_);
    SharedStatus status(communicator_, callbacks, totals_, schedule_.bytes());
    WriteOptions options = options_in_effect();
    options.method = options_.method;
    options.collective = options_.collective;
    options.files = 1;
    options.force = false;
    options.resume = true;
    options.deck.clear();
    options.progress = {};
    options.should_stop = [&] { return status.should_stop(); };

    Digests digests(contents_.entries.size());
    std::int64_t file = group;
    communicator_.with_group(static_cast<int>(group), [&](const Communicator& writers) {
      status.run([&] {
        for (; file < geometry_.files; file += groups) {
          std::int64_t notes[] = {status.should_stop(), totals_.generated_bytes};
          writers.reduce(notes, MPI_MAX);
          if (notes[0] != 0 && notes[1] > 0) return;
          if (!fill_part(parts.file_name(file), parts.contents_of(file), writers, options, digests))
            return;
        }
      });
    });
    callbacks.rethrow(communicator_);
    std::int64_t found[] = {file < geometry_.files, slab_bytes_of_parts_,
                            static_cast<std::int64_t>(method_)};
    communicator_.reduce(found, MPI_MAX);
    slab_bytes_of_parts_ = found[1];
    method_ = static_cast<Method>(found[2]);
    totals_.waiting += totals_.rest();
    if (found[0] != 0) return std::nullopt;
    communicator_.sum_in_place(digests);
    add_digests_of_constants(contents_, digests);
    return digests;
  }

  /// Adds the part's digests to those of its tensors, and says whether it is finished.
  bool fill_part(const std::string& name, const Contents& contents, const Communicator& writers,
                 const WriteOptions& options, Digests& digests) {
    if (contents.entries.empty()) return true;
    const std::string path = path_beside(path_, name);
    FileWriter writer(path, path, contents, writers, options, spellings_, totals_, this);
    const auto of_part = writer.write({});
    if (writer.start_ != Start::finished) {
      slab_bytes_of_parts_ = std::max(slab_bytes_of_parts_, writer.schedule_.largest_slab_bytes());
      method_ = writer.method_;
      mpi_io_ = writer.mpi_io_;
    }
    if (!of_part || !writers.is_root()) return of_part.has_value();
    if (writer.start_ == Start::finished) totals_.resumed_bytes += logical_bytes(contents);
    for (std::size_t e = 0; e < of_part->size(); ++e)
      digests[contents.entries[e].item] += (*of_part)[e];
    return true;
  }

  std::optional<Digests> fill_single_file() {
    const FilledFile filled =
        fill_file({path_, contents_, geometry_, schedule_, output_lock_, method_, writes_together(),
                   start_ == Start::resumed, has_separate_caches_},
                  communicator_, options_, spellings_, totals_);
    method_ = filled.method;
    if (filled.mpi_io) mpi_io_ = filled.mpi_io;
    return filled.digests;
  }

  void give_name(const Digests& digests, const Acceptance& accepts) {
    if (accepts && path_exists(path_) && !accepts(item_digests(contents_, digests))) {
      set_aside_ = output_lock_.value().set_aside();
      return;
    }
    const std::string of_replaced = recorded_prefix(path_);
    remove_sidecar(name_);
    remove_sidecar(path_);
    output_lock_.value().publish();
    if (!of_replaced.empty() && of_replaced != recorded_prefix(path_))
      remove_parts(path_, of_replaced);
  }

  void finish(const Digests& digests, const Acceptance& accepts) {
    Stopwatch watch;
    communicator_.on_root([&] {
      output_lock_.value().require_still_held();
      // A page of metadata that this host has cached may lack the values that another has put in
      // it.
      if (has_separate_caches_) PosixFile(partial_, O_RDONLY).drop_from_cache();
      finish_partial_file(partial_, contents_, digests);
    });
    totals_.metadata += watch.lap();
    communicator_.on_root([&] { give_name(digests, accepts); });
    (options_.sync ? totals_.syncing : totals_.closing) += watch.lap();
  }

  const std::string& name_;
  const std::string& path_;
  std::string partial_;
  const Contents& contents_;
  const Communicator& communicator_;
  const WriteOptions& options_;
  const OptionSpellings& spellings_;
  RankTotals& totals_;
  const FileWriter* of_parts_;
  std::int64_t node_ = 0;
  std::int64_t nodes_ = 1;
  bool has_separate_caches_ = false;
  Method method_ = Method::automatic;
  Geometry geometry_;
  Schedule schedule_;
  std::optional<OutputLock> output_lock_;
  Start start_ = Start::fresh;
  std::int64_t slab_bytes_of_parts_ = 0;
  std::optional<MpiIoSettings> mpi_io_;
  std::optional<std::string> set_aside_;
};

}  // namespace

void remove_file_and_parts(const std::string& path) {
  const h5::Quiet quiet;
  const std::string prefix = recorded_prefix(path);
  if (unlink(path.c_str()) != 0)
    throw SystemError(concat("cannot remove ", path, ": ", std::strerror(errno)));
  remove_parts(path, prefix);
}

void require_hdf5_name(const std::string& path, const WriteOptions& options) {
  if (path.empty() || path == "-" || path.find('\0') != std::string::npos)
    fail("output", "expected the name of a file, got ", in_quotes(path));
  // Up to release 1.1.0, the library began a job under any name.
  if (options.resume && path_exists(partial_path(path))) return;
  const std::string extension = plain_name(std::filesystem::path(path).extension().string());
  for (const char* other : {".pt", ".pth", ".npy", ".npz", ".safetensors"}) {
    if (extension == other)
      fail(path, "Kindling writes HDF5, which a file named ", other, " would hide; name it .h5");
  }
  if (extension == ".partial" || extension == ".journal")
    fail(path, "name the finished file; Kindling adds ", extension, " by itself");
}

WrittenFile write_file(const std::string& path, const std::vector<hdf5::Item>& items,
                       const Communicator& communicator, const WriteOptions& options,
                       const OptionSpellings& spellings, const Acceptance& accepts) {
  RankTotals totals;
  require_kokkos("write");
  const h5::Quiet quiet;
  std::string target;
  communicator.throw_on_all_if_any_fails([&] {
    require_hdf5_name(path, options);
    target = target_of(path);
  });
  const Contents contents = contents_to_write(target, items, communicator, options);
  WrittenFile written;
  {
    FileWriter writer(path, target, contents, communicator, options, spellings, totals);
    written = writer.result(writer.write(accepts));
  }
  totals.sum_up(communicator, written.report);
  return written;
}

}  // namespace kindling::detail

// The life of a job's file: it is locked, created or resumed, filled, and then renamed.

#include "hdf5/write_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <filesystem>

#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "core/error.hpp"
#include "core/files.hpp"
#include "core/system.hpp"
#include "core/text.hpp"
#include "distributed/same_file.hpp"
#include "factories/recipe.hpp"
#include "hdf5/compressed_output.hpp"
#include "hdf5/format.hpp"
#include "hdf5/mpi_io.hpp"
#include "hdf5/outputs.hpp"
#include "hdf5/partial_file.hpp"
#include "hdf5/stored_digests.hpp"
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
                           const Communicator& communicator, bool resumes) {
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
    if (!resumes || !std::ranges::all_of(given, is_recipe)) return;
    const std::string begun = path_exists(partial_path(path)) ? partial_path(path) : path;
    goes_on_as_begun =
        path_exists(begun) && holds(begun, contents_of(as_of_1_1(), Communicator(MPI_COMM_NULL)));
  });
  if (communicator.reduced(goes_on_as_begun, MPI_MAX) != 0)
    return contents_of(as_of_1_1(), communicator);
  std::vector<hdf5::Item> items;
  communicator.throw_on_all_if_any_fails(
      [&] { std::ranges::transform(given, std::back_inserter(items), with_spacing_of_field); });
  return contents_of(items, communicator);
}

class FileWriter {
 public:
  /// `name` is the output as it was given, and `path` is where its links lead.
  FileWriter(const std::string& name, const std::string& path, const Contents& contents,
             const Communicator& communicator, const WriteOptions& options,
             const OptionSpellings& spellings, RankTotals& totals)
      : name_(name),
        path_(path),
        partial_(partial_path(path)),
        contents_(contents),
        communicator_(communicator),
        options_(options),
        spellings_(spellings),
        totals_(totals) {}

  WrittenFile write(const Acceptance& accepts) {
    choose_geometry();
    std::vector<std::uint64_t> digests(contents_.entries.size());
    communicator_.on_root([&] { start_ = claim_output(digests); });
    start_ = static_cast<Start>(communicator_.reduced(static_cast<std::int64_t>(start_), MPI_MAX));
    // The other ranks spent this time waiting for the metadata.
    totals_.metadata += std::min(
        communicator_.reduced(totals_.metadata, MPI_MAX) - totals_.metadata, totals_.rest());
    if (start_ == Start::finished) {
      communicator_.sum_in_place(digests);
      return {{.outcome = WriteReport::Outcome::already_complete,
               .digests = item_digests(contents_, digests),
               .logical_bytes = logical_bytes(contents_)},
              options_};
    }
    if (start_ == Start::resumed)
      geometry_ = Geometry::from_text(communicator_.broadcast(geometry_.to_text())).value();

    const Schedule schedule = schedule_of(contents_, geometry_);
    Job job(contents_, schedule, communicator_, options_, totals_);
    fill_file(job, schedule);
    job.rethrow_from_callbacks();
    if (job.is_complete()) finish(job, accepts);
    return {job.report(), options_in_effect(), set_aside_};
  }

 private:
  enum class Start : std::uint8_t { fresh, resumed, finished };

  bool is_compressed() const { return geometry_.compression > 0; }
  bool writes_together() const {
    return communicator_.uses_mpi() && is_collective(options_) && geometry_.boxes;
  }

  WriteOptions options_in_effect() const {
    WriteOptions used = options_;
    used.compression = geometry_.compression;
    used.collective = writes_together();
    used.write_constants = geometry_.write_constants;
    used.alignment = geometry_.alignment;
    used.chunked = geometry_.chunked;
    used.chunks = geometry_.chunks;
    used.grid = geometry_.grid;
    if (!communicator_.uses_mpi()) used.hints.clear();
    return used;
  }

  void choose_geometry() {
    communicator_.throw_on_all_if_any_fails([&] {
      geometry_ = Geometry::choose(contents_, options_, communicator_, communicator_.size(),
                                   host_concurrency());
      schedule_of(contents_, geometry_);
      for (const Entry& entry : contents_.entries) {
        if (!entry.recipe && (options_.resume || options_.compression > 0)) {
          fail("write", "only recipes can be resumed or compressed, and ", in_quotes(entry.name),
               " is a tensor");
        }
      }
    });
    communicator_.require_same(
        "write", "the options",
        concat(geometry_.to_text(), ' ', options_.sync, options_.collective, options_.resume));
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
      return path_exists(partial_) && !holds_this_job(partial_) && holds_this_job(path_);
    if (holds_this_job(partial_) && !holds_this_job(path_))
      fail(path_, "is in the way of ", partial_, ", which was not told to replace it; move it");
    return true;
  }

  std::vector<std::uint64_t> digests_of_finished_file() const {
    const auto recorded = recorded_digests(open_to_resume(path_), contents_);
    if (!recorded)
      fail_in_the_way(path_, "is unfinished; name it ", partial_, " again, or use ",
                      spellings_.force);
    require_storage_asked_for(path_);
    return *recorded;
  }

  /// Prepares a partial file to be filled, or finds that the file is finished and gives its
  /// digests.
  Start claim_output(std::vector<std::uint64_t>& digests) {
    // In a read-only folder no other job can write, so no lock is needed.
    const bool is_read_only = access(folder_of(path_).c_str(), W_OK) != 0;
    if (!is_read_only) output_lock_.emplace(path_, options_, spellings_);
    if (asks_after_finished_file()) {
      digests = digests_of_finished_file();
      return Start::finished;
    }
    OutputLock& claim =
        output_lock_ ? *output_lock_ : output_lock_.emplace(path_, options_, spellings_);
    const auto earlier = claim.resumable_geometry([&] { open_to_resume(partial_); },
                                                  [&] { require_storage_asked_for(partial_); });
    if (earlier) {
      geometry_ = *earlier;
    } else {
      require_use_of_chunks(contents_, geometry_);
      claim.start(
          geometry_, [&] { create_empty_file(partial_, options_, communicator_); },
          [&] {
            const Timed timed(totals_.metadata);
            lay_out_partial_file(partial_, contents_, geometry_, options_);
          });
    }
    if (!is_compressed()) PosixFile(partial_, O_WRONLY).reserve();
    return earlier ? Start::resumed : Start::fresh;
  }

  Share own_share(const Schedule& schedule, Journal& journal) const {
    if (start_ == Start::fresh)
      return share_for(schedule, options_, rank_and_size_of(communicator_));
    return writes_together() ? Share::of_each_tensor(schedule, rank_and_size_of(communicator_))
                             : share_of_missing(schedule, journal, communicator_);
  }

  std::unique_ptr<FileOutput> output_into(hid_t file, const PosixFile& data) const {
    if (!writes_together())
      return std::make_unique<FileOutput>(file, data, contents_, communicator_);
    return std::make_unique<CollectiveFileOutput>(file, data, contents_, communicator_);
  }

  /// An application's own values are written independently, whatever the options.
  void hand_over_given_values(Job& job, hid_t file) const {
    GroupOutput output(file, contents_);
    job.hand_over_given_values(output);
    communicator_.throw_on_all_if_any_fails([&] { output.close(); });
  }

  void fill_file(Job& job, const Schedule& schedule) {
    require_shared_file(partial_, communicator_);
    // Each rank first opens the file alone, since a collective open cannot recover from a failure
    // on one rank.
    std::optional<PosixFile> data;
    std::optional<Journal> journal;
    communicator_.throw_on_all_if_any_fails([&] {
      data.emplace(partial_, O_RDWR);
      data->require_room(0, data->size());
      journal.emplace(PosixFile(journal_path(path_), O_RDWR)).read_header();
    });
    if (!communicator_.all_same(journal.value().nonce())) {
      fail<SystemError>(
          journal_path(path_),
          "is not the journal that the first rank made; do all ranks see one file system?");
    }
    const Job::Record record{&journal.value(), start_ == Start::resumed,
                             output_lock_ ? output_lock_->sync_seconds() : 0, !is_read_back()};
    if (is_compressed()) return fill_compressed(job, schedule, data.value(), record);
    fill_plain(job, schedule, data.value(), record);
  }

  void require_file_of_journal(const Schedule& schedule, Journal& journal) const {
    h5::Handle file;
    communicator_.throw_on_all_if_any_fails([&] { file = h5::open_to_read(partial_); });
    if (holds_latest_slabs(file, contents_, schedule, journal, communicator_)) return;
    fail_in_the_way(partial_,
                    "lacks values that its journal records, and may be an older copy; use ",
                    spellings_.force, " to start again");
  }

  void fill_plain(Job& job, const Schedule& schedule, const PosixFile& data, Job::Record record) {
    if (record.resumed) require_file_of_journal(schedule, *record.journal);
    Share share = own_share(schedule, *record.journal);
    h5::Handle file;
    try {
      communicator_.throw_on_all_if_collective_fails(
          [&] { file = open_together(partial_, options_, communicator_); });
      hand_over_given_values(job, file);
      const auto output = output_into(file, data);
      job.run(std::move(share), *output, record);
      communicator_.throw_on_all_if_collective_fails([&] { output->close(); });
      close_together(file, communicator_);
    } catch (const SystemError&) {
      // Closing is collective and writes too: where it failed on one rank, the others would hang in
      // it.
      if (communicator_.size() > 1) file.abandon();
      throw;
    }
    communicator_.on_root([&] { output_lock_.value().require_still_held(); });
  }

  void fill_compressed(Job& job, const Schedule& schedule, const PosixFile& data,
                       Job::Record record) {
    CompressedOutput output(data, *record.journal, contents_, geometry_, schedule, communicator_);
    job.run(own_share(schedule, *record.journal), output, record);
    const Timed timed(totals_.metadata);
    communicator_.on_root([&] {
      output_lock_.value().require_still_held();
      if (job.is_complete()) output.make_readable(options_.sync);
    });
  }

  /// The file is read back in two cases: Open MPI's collective writes can report success for data
  /// that never arrived, and compressed chunks are written without HDF5.
  bool is_read_back() const { return writes_together() || is_compressed(); }

  struct Loss {
    std::string sign;
    /// Whether the file may be whole, and only the reading have failed.
    bool may_pass;
  };

  std::optional<Loss> find_loss(const std::vector<std::uint64_t>& digests) {
    std::optional<Loss> loss;
    try {
      h5::Handle file;
      communicator_.throw_on_all_if_any_fails([&] { file = h5::open_to_read(partial_); });
      const StoredDigests stored = stored_digests(file, contents_, communicator_, totals_);
      if (const auto& messages = stored.failures.by_entry(); !messages.empty()) {
        loss = {messages.begin()->second, stored.failures.may_pass()};
      } else if (stored.digests != digests) {
        loss = {"its digests differ", false};
      }
    } catch (const Error& error) {
      loss = {error.what(), error.kind() == Error::Kind::system};
    }
    // HDF5's locks, where the environment demands them, keep out a writer until all have closed it.
    communicator_.throw_on_all_if_any_fails([] {});
    return loss;
  }

  /// It reads twice before it discards the progress, since hours of work may depend on it.
  void read_back(const std::vector<std::uint64_t>& digests) {
    if (!find_loss(digests)) return;
    const auto loss = find_loss(digests);
    if (!loss) return;
    if (loss->may_pass) {
      fail<SystemError>(partial_, "could not be read back (", loss->sign, "); use ",
                        spellings_.resume, " to try again, or ", spellings_.force,
                        " to start again");
    }
    if (output_lock_) output_lock_->forget_progress();
    fail<SystemError>(partial_, "does not hold what was written (", loss->sign,
                      "); the disk or a quota may be full");
  }

  void give_name(const std::vector<std::uint64_t>& digests, const Acceptance& accepts) {
    if (accepts && path_exists(path_) && !accepts(item_digests(contents_, digests))) {
      set_aside_ = output_lock_.value().set_aside();
      return;
    }
    remove_sidecar(name_);
    remove_sidecar(path_);
    output_lock_.value().publish();
  }

  void finish(Job& job, const Acceptance& accepts) {
    const std::vector<std::uint64_t> digests = job.digests();
    if (is_read_back()) read_back(digests);
    Stopwatch watch;
    communicator_.on_root([&] {
      output_lock_.value().require_still_held();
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
  std::optional<OutputLock> output_lock_;
  Geometry geometry_;
  Start start_ = Start::fresh;
  std::optional<std::string> set_aside_;
};

}  // namespace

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
  const Contents contents = contents_to_write(target, items, communicator, options.resume);
  WrittenFile written =
      FileWriter(path, target, contents, communicator, options, spellings, totals).write(accepts);
  totals.sum_up(communicator, written.report);
  return written;
}

}  // namespace kindling::detail

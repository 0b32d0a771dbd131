// The life of a job's file: claimed, created or resumed, filled, and given its name.

#include "hdf5/write_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/paths.hpp"
#include "base/stopwatch.hpp"
#include "distributed/same_file.hpp"
#include "hdf5/compressed_output.hpp"
#include "hdf5/format.hpp"
#include "hdf5/mpi_io.hpp"
#include "hdf5/outputs.hpp"
#include "hdf5/partial_file.hpp"
#include "hdf5/stored_digests.hpp"
#include "job/claim.hpp"
#include "job/job.hpp"

namespace kindling::detail {
namespace {

class FileWriter {
 public:
  FileWriter(const std::string& path, const Contents& contents, const Team& team,
             const WriteOptions& options, const Terms& terms, Tally& tally)
      : path_(path),
        partial_(partial_path(path)),
        contents_(contents),
        team_(team),
        options_(options),
        terms_(terms),
        tally_(tally) {}

  WriteReport write() {
    choose_geometry();
    std::vector<std::uint64_t> digests(contents_.entries.size());
    team_.on_first([&] { start_ = claim_output(digests); });
    start_ = static_cast<Start>(team_.reduced(static_cast<std::int64_t>(start_), MPI_MAX));
    // The other ranks have waited for the metadata.
    tally_.metadata +=
        std::min(team_.reduced(tally_.metadata, MPI_MAX) - tally_.metadata, tally_.rest());
    if (start_ == Start::finished) {
      team_.add_up(digests);
      return {.outcome = WriteReport::Outcome::already_complete,
              .digests = item_digests(contents_, digests),
              .logical_bytes = logical_bytes(contents_)};
    }
    if (start_ == Start::resumed)
      geometry_ = Geometry::from_text(team_.broadcast(geometry_.to_text())).value();

    const Schedule schedule = schedule_of(contents_, geometry_);
    Job job(contents_, schedule, team_, options_, tally_);
    fill_file(job, schedule);
    job.rethrow_from_callbacks();
    if (job.is_complete()) finish(job);
    return job.report();
  }

 private:
  enum class Start : std::uint8_t { fresh, resumed, finished };

  bool is_compressed() const { return geometry_.compression > 0; }
  bool writes_together() const {
    return team_.uses_mpi() && is_collective(options_) && geometry_.boxes;
  }

  void choose_geometry() {
    team_.agree([&] {
      geometry_ = Geometry::choose(contents_, options_, team_, team_.size(), host_concurrency());
      schedule_of(contents_, geometry_);
      for (const Entry& entry : contents_.entries) {
        if (!entry.recipe && (options_.resume || options_.compression > 0)) {
          fail("write", "only recipes can be resumed or compressed, and ", in_quotes(entry.name),
               " is a tensor");
        }
      }
    });
    team_.require_same(
        "write", "the options",
        concat(geometry_.to_text(), ' ', options_.sync, options_.collective, options_.resume));
  }

  h5::Handle open_to_resume(const std::string& path) const {
    h5::Handle file = open_known_format(path);
    try {
      require_same_tensors(file, contents_);
    } catch (const SystemError&) {
      throw;
    } catch (const Error& why) {
      fail(path, "cannot be resumed, since ", why.what(), "; choose another output, or use ",
           terms_.force, " to start again");
    }
    return file;
  }

  bool holds_this_job(const std::string& path) const {
    try {
      open_to_resume(path);
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// Whether `resume` is about the file under the final name, and not one that is to replace it.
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
      fail(path_, "is unfinished; name it ", partial_, " again, or use ", terms_.force);
    return *recorded;
  }

  /// Leaves a partial file to be filled, or finds the finished one and its digests.
  Start claim_output(std::vector<std::uint64_t>& digests) {
    // Where no job can write, there is none to keep out.
    const bool is_read_only = access(folder_of(path_).c_str(), W_OK) != 0;
    if (!is_read_only) claim_.emplace(path_, options_, terms_);
    if (asks_after_finished_file()) {
      digests = digests_of_finished_file();
      return Start::finished;
    }
    Claim& claim = claim_ ? *claim_ : claim_.emplace(path_, options_, terms_);
    const auto earlier = claim.resumable_geometry([&] { open_to_resume(partial_); });
    if (earlier) {
      geometry_ = *earlier;
    } else {
      claim.start(
          geometry_, [&] { create_empty_file(partial_, options_, team_); },
          [&] {
            const Timed timed(tally_.metadata);
            lay_out_partial_file(partial_, contents_, geometry_, options_);
          });
    }
    if (!is_compressed()) PosixFile(partial_, O_WRONLY).reserve();
    return earlier ? Start::resumed : Start::fresh;
  }

  Share own_share(const Schedule& schedule, Journal& journal) const {
    if (start_ == Start::fresh) return share_for(schedule, options_, place_in(team_));
    return writes_together() ? Share::of_each_tensor(schedule, place_in(team_))
                             : share_of_missing(schedule, journal, team_);
  }

  std::unique_ptr<FileOutput> output_into(hid_t file, const PosixFile& data) const {
    if (!writes_together()) return std::make_unique<FileOutput>(file, data, contents_, team_);
    return std::make_unique<CollectiveFileOutput>(file, data, contents_, team_);
  }

  /// An application's own values are written independently, whatever the options.
  void hand_over_given_values(Job& job, hid_t file) const {
    GroupOutput output(file, contents_);
    job.hand_over_given_values(output);
    team_.agree([&] { output.close(); });
  }

  void fill_file(Job& job, const Schedule& schedule) {
    require_shared_file(partial_, team_);
    // Each rank first tries alone what a collective open could not recover from.
    std::optional<PosixFile> data;
    std::optional<Journal> journal;
    team_.agree([&] {
      data.emplace(partial_, O_RDWR);
      data->require_room(0, data->size());
      journal.emplace(PosixFile(journal_path(path_), O_RDWR)).read_header();
    });
    if (!team_.all_same(journal.value().nonce())) {
      fail<SystemError>(
          journal_path(path_),
          "is not the journal that the first rank made; do all ranks see one file system?");
    }
    const Job::Record record{&journal.value(), start_ == Start::resumed,
                             claim_ ? claim_->sync_seconds() : 0, !is_read_back()};
    if (is_compressed()) return fill_compressed(job, schedule, data.value(), record);
    fill_plain(job, schedule, data.value(), record);
  }

  void require_file_of_journal(const Schedule& schedule, Journal& journal) const {
    h5::Handle file;
    team_.agree([&] { file = h5::open_to_read(partial_); });
    if (holds_latest_slabs(file, contents_, schedule, journal, team_)) return;
    fail(partial_, "lacks values that its journal records, and may be an older copy; use ",
         terms_.force, " to start again");
  }

  void fill_plain(Job& job, const Schedule& schedule, const PosixFile& data, Job::Record record) {
    if (record.resumed) require_file_of_journal(schedule, *record.journal);
    Share share = own_share(schedule, *record.journal);
    h5::Handle file;
    try {
      team_.agree_after_collective([&] { file = open_together(partial_, options_, team_); });
      hand_over_given_values(job, file);
      const auto output = output_into(file, data);
      job.run(std::move(share), *output, record);
      team_.agree_after_collective([&] { output->close(); });
      close_together(file, team_);
    } catch (const SystemError&) {
      // Closing is collective and writes too: where it failed on one rank, the others would hang in
      // it.
      if (team_.size() > 1) file.abandon();
      throw;
    }
    team_.on_first([&] { claim_.value().require_still_held(); });
  }

  void fill_compressed(Job& job, const Schedule& schedule, const PosixFile& data,
                       Job::Record record) {
    CompressedOutput output(data, *record.journal, contents_, geometry_, schedule, team_);
    job.run(own_share(schedule, *record.journal), output, record);
    const Timed timed(tally_.metadata);
    team_.on_first([&] {
      claim_.value().require_still_held();
      if (job.is_complete()) output.make_readable(options_.sync);
    });
  }

  /// Open MPI's collective writes can report success for data that never reached the file, and
  /// compressed chunks reach it without HDF5.
  bool is_read_back() const { return writes_together() || is_compressed(); }

  void read_back(const std::vector<std::uint64_t>& digests) {
    std::string sign = "its digests differ";
    try {
      h5::Handle file;
      team_.agree([&] { file = h5::open_to_read(partial_); });
      if (stored_digests(file, contents_, team_, tally_) == digests) return;
    } catch (const Error& error) {
      sign = error.what();
    }
    if (claim_) claim_->forget_progress();
    fail<SystemError>(partial_, "does not hold what was written (", sign,
                      "); the disk or a quota may be full");
  }

  void finish(Job& job) {
    const std::vector<std::uint64_t> digests = job.digests();
    if (is_read_back()) read_back(digests);
    Stopwatch watch;
    team_.on_first([&] { finish_partial_file(partial_, contents_, digests); });
    tally_.metadata += watch.lap();
    team_.on_first([&] { claim_.value().publish(); });
    (options_.sync ? tally_.syncing : tally_.closing) += watch.lap();
  }

  const std::string& path_;
  std::string partial_;
  const Contents& contents_;
  const Team& team_;
  const WriteOptions& options_;
  const Terms& terms_;
  Tally& tally_;
  std::optional<Claim> claim_;
  Geometry geometry_;
  Start start_ = Start::fresh;
};

}  // namespace

WriteReport write_file(const std::string& path, const std::vector<hdf5::Item>& items,
                       const Team& team, const WriteOptions& options, const Terms& terms) {
  Tally tally;
  require_kokkos("write");
  const h5::Quiet quiet;
  std::string target;
  team.agree([&] { target = target_of(path); });
  WriteReport report =
      FileWriter(target, contents_of(items, team), team, options, terms, tally).write();
  tally.sum_up(team, report);
  return report;
}

}  // namespace kindling::detail

// The life of a job's file: claimed, created or resumed, filled, and given its name.

#include "hdf5/write_file.hpp"

#include <fcntl.h>

#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/stopwatch.hpp"
#include "hdf5/format.hpp"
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
             const WriteOptions& options, const Terms& terms)
      : path_(path),
        partial_(partial_path(path)),
        contents_(contents),
        team_(team),
        options_(options),
        terms_(terms) {}

  WriteReport write() {
    choose_geometry();
    std::vector<std::uint64_t> digests(contents_.entries.size());
    team_.on_first([&] { start_ = claim_output(digests); });
    start_ = static_cast<Start>(team_.reduced(static_cast<std::int64_t>(start_), MPI_MAX));
    if (start_ == Start::finished) {
      team_.add_up(digests);
      return {.outcome = WriteReport::Outcome::already_complete,
              .digests = item_digests(contents_, digests),
              .logical_bytes = logical_bytes(contents_)};
    }
    if (start_ == Start::resumed)
      geometry_ = Geometry::from_text(team_.broadcast(geometry_.to_text())).value();

    const Schedule schedule = schedule_of(contents_, geometry_);
    Job job(contents_, schedule, team_, options_);
    fill_file(job, schedule);
    job.rethrow_from_callbacks();
    if (job.is_complete()) finish(job);
    return job.report();
  }

 private:
  enum class Start : std::uint8_t { fresh, resumed, finished };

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

  /// Leaves a partial file to be filled, or finds the finished one and its digests.
  Start claim_output(std::vector<std::uint64_t>& digests) {
    Claim& claim = claim_.emplace(path_, options_, terms_);
    if (options_.resume && path_exists(path_)) {
      const auto recorded = recorded_digests(open_to_resume(path_), contents_);
      if (!recorded)
        fail(path_, "is unfinished; name it ", partial_, " again, or use ", terms_.force);
      digests = *recorded;
      return Start::finished;
    }
    const auto earlier = claim.resumable_geometry([&] { open_to_resume(partial_); });
    if (earlier) {
      geometry_ = *earlier;
    } else {
      claim.start(
          geometry_,
          is_created_by_mpi(options_, team_) ? Claim::Birth::by_creator : Claim::Birth::here,
          [&] { create_partial_file(partial_, contents_, geometry_, options_, team_); });
    }
    PosixFile(partial_, O_WRONLY).reserve();
    return earlier ? Start::resumed : Start::fresh;
  }

  Share own_share(const Schedule& schedule, Journal& journal) const {
    if (start_ == Start::fresh) return share_for(schedule, options_, place_in(team_));
    return writes_together() ? Share::of_each_tensor(schedule, place_in(team_))
                             : share_of_missing(schedule, journal, team_);
  }

  std::unique_ptr<Output> output_into(hid_t file, const PosixFile& data) const {
    if (!writes_together()) return std::make_unique<FileOutput>(file, data, contents_, team_);
    return std::make_unique<CollectiveFileOutput>(file, data, contents_, team_,
                                                  geometry_.compression > 0);
  }

  /// An application's own values are written independently, whatever the options.
  void hand_over_given_values(Job& job, hid_t file) const {
    GroupOutput output(file, contents_);
    job.hand_over_given_values(output);
  }

  void fill_file(Job& job, const Schedule& schedule) {
    // Each rank first tries alone what the collective open could not recover from.
    std::optional<PosixFile> data;
    std::optional<Journal> journal;
    team_.agree([&] {
      data.emplace(partial_, O_RDWR);
      data->require_room(0, data->size());
      if (!journal.emplace(PosixFile(journal_path(path_), O_RDWR)).read_header()) {
        fail<SystemError>(
            journal_path(path_),
            "is not the journal that the first rank made; do all ranks see one file system?");
      }
    });
    Share share = own_share(schedule, journal.value());
    h5::Handle file;
    try {
      team_.agree_after_collective([&] { file = open_together(partial_, options_, team_); });
      hand_over_given_values(job, file);
      job.run(std::move(share), *output_into(file, data.value()),
              Job::Record{&journal.value(), start_ == Start::resumed});
    } catch (const SystemError&) {
      // Closing is collective and writes too: where it failed on one rank, the others would hang in
      // it.
      if (team_.size() > 1) file.abandon();
      throw;
    }
    team_.agree_after_collective([&] { file.close_file(); });
  }

  /// Open MPI's collective writes can report success for data that never reached the file.
  void read_back(const std::vector<std::uint64_t>& digests) {
    std::string sign = "its digests differ";
    try {
      h5::Handle file;
      team_.agree([&] { file = h5::open_to_read(partial_); });
      if (stored_digests(file, contents_, team_) == digests) return;
    } catch (const Error& error) {
      sign = error.what();
    }
    if (claim_) claim_->forget_progress();
    fail<SystemError>(partial_, "does not hold what was written (", sign,
                      "); the disk or a quota may be full");
  }

  void finish(Job& job) {
    const std::vector<std::uint64_t> digests = job.digests();
    if (writes_together()) read_back(digests);
    const Stopwatch watch;
    team_.on_first([&] {
      finish_partial_file(partial_, contents_, digests);
      claim_.value().publish();
    });
    if (options_.sync) job.add_sync_time(watch.seconds());
  }

  const std::string& path_;
  std::string partial_;
  const Contents& contents_;
  const Team& team_;
  const WriteOptions& options_;
  const Terms& terms_;
  std::optional<Claim> claim_;
  Geometry geometry_;
  Start start_ = Start::fresh;
};

}  // namespace

WriteReport write_file(const std::string& path, const std::vector<hdf5::Item>& items,
                       const Team& team, const WriteOptions& options, const Terms& terms) {
  const Stopwatch watch;
  require_kokkos("write");
  const h5::Quiet quiet;
  WriteReport report = FileWriter(path, contents_of(items, team), team, options, terms).write();
  report.seconds = team.reduced(watch.seconds(), MPI_MAX);
  return report;
}

}  // namespace kindling::detail

#include <fcntl.h>

#include <numeric>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/tensor_impl.hpp"
#include "io/job.hpp"
#include "io/output_claim.hpp"
#include "io/verify.hpp"

namespace kindling {
namespace detail {
namespace {

using h5::check;
using h5::Handle;
using hdf5::WriteOptions;
using hdf5::WriteReport;

/// Shares out what is left to do. Ranks add up the missing bytes in a fixed number of bins, so that
/// none has to hear from all the others.
Share share_of_missing(const Schedule& schedule, Journal& journal, const Team& team) {
  constexpr std::int64_t bins = 4096;
  const std::int64_t bin_bytes = std::max<std::int64_t>(ceil_div(schedule.bytes(), bins), 1);
  std::vector<std::int64_t> missing(bins + 1);
  team.agree([&] {
    Share scanned = Share::even(schedule, team.rank(), team.size());
    while (const auto slab = scanned.next()) {
      if (journal.find(schedule.number_of(*slab))) continue;
      const Task& task = schedule.tasks()[slab->task];
      const std::int64_t start = task.first_byte + task.bytes / task.tiling.count() * slab->index;
      missing[start / bin_bytes + 1] += schedule.bytes_in(*slab);
    }
  });
  team.reduce(missing, MPI_SUM);
  std::partial_sum(missing.begin(), missing.end(), missing.begin());
  const auto boundary = [&](std::int64_t rank) -> std::int64_t {
    const std::int64_t before = share_start(missing.back(), team.size(), rank);
    if (rank == 0) return 0;
    if (before == missing.back()) return schedule.bytes();
    const auto bin = std::upper_bound(missing.begin(), missing.end(), before) - missing.begin() - 1;
    const double part = static_cast<double>(before - missing[bin]) /
                        static_cast<double>(missing[bin + 1] - missing[bin]);
    return bin * bin_bytes + static_cast<std::int64_t>(part * static_cast<double>(bin_bytes));
  };
  return Share::of_bytes(schedule, boundary(team.rank()), boundary(team.rank() + 1));
}

/// One call of write(path, ...), on one rank.
class FileWriter {
 public:
  FileWriter(const std::string& path, const Contents& contents, const Team& team,
             const WriteOptions& options)
      : path_(path), contents_(contents), team_(team), options_(options) {}

  WriteReport write() {
    if (const auto digests = claim_output()) {
      return {.outcome = WriteReport::Outcome::already_complete,
              .digests = item_digests(contents_, *digests),
              .logical_bytes = logical_bytes(contents_)};
    }
    const Schedule schedule = schedule_of(contents_, geometry_);
    Job job(contents_, schedule, team_, options_);
    if (!fill_file(job, schedule)) {
      WriteReport report = job.report();
      report.outcome = WriteReport::Outcome::stopped;
      return report;
    }
    const std::vector<std::uint64_t> digests = job.digests();
    if (writes_together()) read_back(digests);
    const Stopwatch watch;
    team_.on_first([&] { claim_.value().finish(digests); });
    if (options_.sync) job.add_sync_time(watch.seconds());
    WriteReport report = job.report();
    report.digests = item_digests(contents_, digests);
    return report;
  }

 private:
  bool with_mpi() const { return team_.comm() != MPI_COMM_NULL; }
  bool writes_together() const { return with_mpi() && is_collective(options_) && geometry_.boxes; }

  /// Leaves a partial file to be filled, or returns the digests of a finished one.
  std::optional<std::vector<std::uint64_t>> claim_output() {
    const auto threads =
        static_cast<int>(team_.reduced<std::int64_t>(slab_threads(options_), MPI_MAX));
    team_.agree([&] {
      geometry_ = Geometry::choose(contents_, options_, team_.size(), threads);
      schedule_of(contents_, geometry_);
      for (const Entry& entry : contents_.entries) {
        if (!entry.recipe && (options_.resume || options_.compression > 0)) {
          fail("hdf5::write", "only recipes can be resumed or compressed, and ",
               in_quotes(entry.name), " is a tensor");
        }
      }
    });
    team_.require_same(
        "hdf5::write", "the options",
        concat(geometry_.to_text(), ' ', options_.sync, options_.collective, options_.resume));

    std::vector<std::uint64_t> digests(contents_.entries.size());
    std::string state = "fresh";
    team_.on_first([&] {
      OutputClaim& claim = claim_.emplace(path_, contents_, options_);
      if (const auto finished = claim.finished_digests()) {
        digests = *finished;
        state = "finished";
        return;
      }
      const auto recorded = claim.resumable_geometry();
      if (recorded) state = recorded->to_text();
      if (!recorded) claim.create(geometry_, with_mpi());
      PosixFile(partial_path(path_), O_WRONLY).reserve();
    });
    state = team_.broadcast(state);
    if (state == "finished") {
      team_.add_up(digests);
      return digests;
    }
    resumed_ = state != "fresh";
    if (resumed_) geometry_ = Geometry::from_text(state).value();
    return std::nullopt;
  }

  Handle open_together() const {
    const Handle access = h5::file_access();
    check(H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST), "choose a format");
    if (with_mpi()) {
      MPI_Info info = hints_of(options_);
      const herr_t status = H5Pset_fapl_mpio(access, team_.comm(), info);
      MPI_Info_free(&info);
      check(status, "set up MPI-IO");
    }
    const std::string partial = partial_path(path_);
    hid_t file = H5Fopen(partial.c_str(), H5F_ACC_RDWR, access);
    // ROMIO takes what precedes a colon for a kind of file system, unless one is named before it.
    if (file < 0 && with_mpi() && partial.find(':') != std::string::npos) {
      file = H5Fopen(("ufs:" + partial).c_str(), H5F_ACC_RDWR, access);
    }
    return {file, "open " + partial};
  }

  bool fill_file(Job& job, const Schedule& schedule) {
    // Each rank first tries alone what the collective open could not recover from.
    std::optional<PosixFile> data;
    std::optional<Journal> journal;
    team_.agree([&] {
      data.emplace(partial_path(path_), O_RDWR);
      data->require_room(0, data->size());
      if (!journal.emplace(PosixFile(journal_path(path_), O_RDWR)).read_header()) {
        fail<SystemError>(
            journal_path(path_),
            "is not the journal that the first rank made; do all ranks see one file system?");
      }
    });
    const bool rebalance = resumed_ && !writes_together();
    Share share = rebalance  ? share_of_missing(schedule, journal.value(), team_)
                  : resumed_ ? Share::of_each_tensor(schedule, team_.rank(), team_.size())
                             : share_for(schedule, options_, team_.rank(), team_.size());
    const Handle transfer = h5::properties(H5P_DATASET_XFER);
    if (writes_together())
      check(H5Pset_dxpl_mpio(transfer, H5FD_MPIO_COLLECTIVE), "ask for collective writes");

    Handle file;
    bool complete = false;
    try {
      team_.agree_after_collective([&] { file = open_together(); });
      job.write_given_values(file);
      complete =
          job.run(std::move(share),
                  {.group = file,
                   .collective = writes_together() ? std::optional<hid_t>(transfer) : std::nullopt,
                   .data = &data.value(),
                   .journal = &journal.value(),
                   .resumed = resumed_,
                   .grows = geometry_.compression > 0});
    } catch (const SystemError&) {
      // Closing is collective and writes too: where it failed on one rank, the others would hang in
      // it.
      if (team_.size() > 1) file.abandon();
      throw;
    }
    team_.agree_after_collective([&] { file.close_file(); });
    return complete;
  }

  /// Open MPI's collective writes can report success for data that never reached the file.
  void read_back(const std::vector<std::uint64_t>& digests) {
    std::vector<std::string> names;
    names.reserve(contents_.entries.size());
    for (const Entry& entry : contents_.entries) names.push_back(entry.name);
    try {
      if (stored_digests(partial_path(path_), names, team_) != digests) {
        fail<SystemError>(partial_path(path_),
                          "does not hold what was written; the disk or a quota may be full");
      }
    } catch (const Error& error) {
      if (claim_) claim_->forget_progress();
      throw SystemError(error.what());
    }
  }

  const std::string& path_;
  const Contents& contents_;
  const Team& team_;
  const WriteOptions& options_;
  std::optional<OutputClaim> claim_;
  Geometry geometry_;
  bool resumed_ = false;
};

/// The ranks that have a file open.
class FileRanks {
 public:
  explicit FileRanks(hid_t group) {
    const hid_t file = H5Iget_file_id(group);
    if (file < 0) fail("hdf5::write", "expected an open HDF5 file or group");
    const Handle access(H5Fget_access_plist(Handle(file, "find the file")),
                        "read the file's properties");
    if (H5Pget_driver(access) == H5FD_MPIO)
      check(H5Pget_fapl_mpio(access, &comm_, nullptr), "find the file's ranks");
  }
  FileRanks(const FileRanks&) = delete;
  FileRanks& operator=(const FileRanks&) = delete;
  ~FileRanks() {
    if (comm_ != MPI_COMM_NULL) MPI_Comm_free(&comm_);
  }
  MPI_Comm comm() const { return comm_; }

 private:
  MPI_Comm comm_ = MPI_COMM_NULL;
};

std::uint64_t digest_of(const hdf5::Content& content, MPI_Comm comm) {
  const Team team(comm);
  std::uint64_t digest = 0;
  const Contents contents = contents_of({{"digest", content}}, team);
  team.agree([&] {
    for (const Entry& entry : contents.entries) digest += write_local(-1, entry);
  });
  team.add_up({&digest, 1});
  return digest;
}

}  // namespace
}  // namespace detail

namespace hdf5 {

WriteReport write(const std::string& path, const std::vector<Item>& items, MPI_Comm comm,
                  const WriteOptions& options) {
  const detail::Stopwatch watch;
  const detail::h5::Quiet quiet;
  const detail::Team team(comm);
  WriteReport report =
      detail::FileWriter(path, detail::contents_of(items, team), team, options).write();
  report.seconds = team.reduced(watch.seconds(), MPI_MAX);
  return report;
}

WriteReport write(const std::string& path, const std::string& name, const Content& content,
                  const WriteOptions& options) {
  const auto* distributed = std::get_if<DistributedTensor>(&content);
  return write(path, {{name, content}},
               distributed != nullptr ? distributed->partition().comm() : MPI_COMM_NULL, options);
}

std::uint64_t write(hid_t group, const std::string& name, const Content& content) {
  using namespace detail;
  const h5::Quiet quiet;
  const FileRanks ranks(group);
  const Team team(ranks.comm());
  const Contents contents = contents_of({{name, content}}, team);
  // Under MPI-IO a dataset always takes its space, and a fill value would not reach it.
  const WriteOptions options{.write_constants = team.comm() != MPI_COMM_NULL};
  const auto threads = static_cast<int>(team.reduced<std::int64_t>(slab_threads(options), MPI_MAX));
  const Geometry geometry = Geometry::choose(contents, options, team.size(), threads);
  const Schedule schedule = schedule_of(contents, geometry);
  Job job(contents, schedule, team, options);
  team.agree_after_collective([&] {
    if (H5Lexists(group, checked_name(name).c_str(), H5P_DEFAULT) > 0)
      fail("hdf5::write", in_quotes(name), " already exists");
    for (const SparseGroup& sparse : contents.groups) create_group(group, sparse);
    for (const Entry& entry : contents.entries)
      create_dataset(group, entry, geometry.storing_of(entry));
  });
  job.write_given_values(group);
  job.run(Share::even(schedule, team.rank(), team.size()), {.group = group});
  const std::vector<std::uint64_t> digests = job.digests();
  team.agree_after_collective([&] {
    for (std::size_t e = 0; e < digests.size(); ++e)
      record_digest(group, contents.entries[e], digests[e]);
  });
  return item_digests(contents, digests).at(0);
}

std::uint64_t digest(const Tensor& tensor) { return detail::digest_of(tensor, MPI_COMM_NULL); }
std::uint64_t digest(const DistributedTensor& tensor) {
  return detail::digest_of(tensor, tensor.partition().comm());
}

}  // namespace hdf5
}  // namespace kindling

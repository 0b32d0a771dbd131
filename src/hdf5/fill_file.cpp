// Runs a job into the output of its method, and checks that the file has what was written.

#include "hdf5/fill_file.hpp"

#include <fcntl.h>

#include "core/error.hpp"
#include "distributed/same_file.hpp"
#include "hdf5/compressed_output.hpp"
#include "hdf5/outputs.hpp"
#include "hdf5/partial_file.hpp"
#include "hdf5/slab_reader.hpp"
#include "job/page_output.hpp"

namespace kindling::detail {
namespace {

class FileFiller {
 public:
  FileFiller(const FileToFill& file, const Communicator& communicator, const WriteOptions& options,
             const OptionSpellings& spellings, RankTotals& totals)
      : file_(file),
        partial_(partial_path(file.path)),
        contents_(file.contents),
        geometry_(file.geometry),
        schedule_(file.schedule),
        communicator_(communicator),
        options_(options),
        spellings_(spellings),
        totals_(totals),
        filled_{.method = file.method} {}

  FilledFile fill() {
    Job job(contents_, schedule_, communicator_, options_, totals_);
    // Each rank first opens the file alone, since a collective open cannot recover from a failure
    // on one rank.
    std::optional<DataFile> data;
    std::optional<Journal> journal;
    communicator_.throw_on_all_if_any_fails([&] {
      const PosixFile& file = data.emplace(partial_, O_RDWR, file_.method).buffered();
      file.require_room(0, file.size());
      if (file_.has_separate_caches) file.drop_from_cache();
      if (!file_.is_resumed && !is_compressed()) reserve_own_part(file);
      journal.emplace(PosixFile(journal_path(file_.path), O_RDWR)).read_header();
    });
    if (!communicator_.all_same(journal.value().nonce())) {
      fail<SystemError>(
          journal_path(file_.path),
          "is not the journal that the first rank made; do all ranks see one file system?");
    }
    const Job::Record record{&journal.value(), file_.is_resumed,
                             file_.lock ? file_.lock->sync_seconds() : 0};
    if (is_compressed()) {
      fill_compressed(job, data.value().buffered(), record);
    } else if (file_.method == Method::mpiio) {
      fill_through_hdf5(job, data.value().buffered(), record);
    } else {
      fill_pages(job, data.value(), record);
    }
    communicator_.on_root([&] { file_.lock.value().require_still_held(); });
    job.rethrow_from_callbacks();
    filled_.digests = job.digests();
    if (filled_.digests && needs_reading_back_) {
      data.reset();
      read_back(*filled_.digests);
    }
    return filled_;
  }

 private:
  bool is_compressed() const { return geometry_.compression > 0; }

  Share own_share(Journal& journal) const {
    if (!file_.is_resumed) return share_for(schedule_, options_, rank_and_size_of(communicator_));
    return file_.is_collective ? Share::of_each_tensor(schedule_, rank_and_size_of(communicator_))
                               : share_of_missing(schedule_, journal, communicator_);
  }

  /// Each rank reserves an even part of a new file, since one rank would take long over all of it.
  void reserve_own_part(const PosixFile& data) const {
    constexpr std::int64_t unit = 1 << 20;
    const std::int64_t size = data.size();
    const auto start_of = [&](std::int64_t rank) {
      return std::min(share_start(ceil_div(size, unit), communicator_.size(), rank) * unit, size);
    };
    data.reserve(start_of(communicator_.rank()),
                 start_of(communicator_.rank() + 1) - start_of(communicator_.rank()));
  }

  /// An older copy of the file would lack the slabs that the journal recorded last. So this checks
  /// the slab before each gap.
  void require_file_of_journal(
      Journal& journal, FunctionRef<bool(const Slab&, std::uint64_t digest)> is_in_file) const {
    if (!file_.is_resumed) return;
    bool holds = true;
    communicator_.throw_on_all_if_any_fails([&] {
      Share share = Share::even(schedule_, rank_and_size_of(communicator_));
      for (auto slab = share.next(); slab && holds; slab = share.next()) {
        const auto recorded = journal.find(schedule_.number_of(*slab));
        if (recorded && !journal.find(schedule_.number_of(*slab) + 1))
          holds = is_in_file(*slab, *recorded);
      }
    });
    if (communicator_.reduced<std::int64_t>(holds, MPI_MIN) != 0) return;
    fail_in_the_way(partial_,
                    "lacks values that its journal records, and may be an older copy; use ",
                    spellings_.force, " to start again");
  }

  void fill_pages(Job& job, const DataFile& data, Job::Record record) {
    std::vector<std::int64_t> addresses(contents_.entries.size());
    const Stopwatch watch;
    communicator_.on_root([&] { addresses = addresses_in(partial_, contents_, geometry_); });
    communicator_.reduce(addresses, MPI_MAX);
    totals_.metadata += watch.seconds();
    PageOutput output(data, contents_, geometry_, schedule_, addresses, options_.sync, totals_);
    require_file_of_journal(
        *record.journal, [&](const Slab& slab, std::uint64_t) { return output.is_in_file(slab); });
    job.run(own_share(*record.journal), output, record);
    const bool is_direct = communicator_.reduced<std::int64_t>(data.is_direct(), MPI_MIN) != 0;
    filled_.method = is_direct ? Method::direct : Method::posix;
  }

  void fill_through_hdf5(Job& job, const PosixFile& data, Job::Record record) {
    require_file_of_journal(*record.journal, [&](const Slab& slab, std::uint64_t digest) {
      const Task& task = schedule_.tasks()[slab.task];
      const Entry& entry = contents_.entries[task.entry];
      return has_digest(Dataset(h5::open_to_read(partial_), entry.name), entry,
                        task.slabs.slab(slab.index), digest);
    });
    Share share = own_share(*record.journal);
    needs_reading_back_ = file_.has_separate_caches;
    h5::Handle file;
    try {
      communicator_.throw_on_all_if_collective_fails(
          [&] { file = open_together(partial_, H5F_ACC_RDWR, options_.hints, communicator_); });
      if (communicator_.uses_mpi()) filled_.mpi_io = settings_of(file, options_.hints);
      if (file_.is_collective) {
        CollectiveOutput output(file, partial_, contents_, communicator_, !geometry_.grid.empty());
        output.write_given_values(job);
        job.run(std::move(share), output, record);
        needs_reading_back_ |= record.resumed || output.has_unread_slabs();
      } else {
        DatasetOutput output(file, contents_, &data);
        output.write_given_values(job);
        job.run(std::move(share), output, record);
      }
      close_together(file, communicator_);
    } catch (const SystemError&) {
      // Closing is collective and writes too: where it failed on one rank, the others would hang in
      // it.
      if (communicator_.size() > 1) file.abandon();
      throw;
    }
  }

  void fill_compressed(Job& job, const PosixFile& data, Job::Record record) {
    needs_reading_back_ = true;
    Share share = own_share(*record.journal);
    CompressedOutput output(data, *record.journal, contents_, geometry_, schedule_, share,
                            communicator_, options_.sync);
    job.run(std::move(share), output, record);
    const bool is_complete = job.digests().has_value();
    const Timed timed(totals_.metadata);
    communicator_.on_root([&] {
      file_.lock.value().require_still_held();
      if (is_complete) output.make_readable(options_.sync);
    });
  }

  struct Loss {
    std::string sign;
    /// Whether the file may be whole, and only the reading have failed.
    bool may_pass;
  };

  /// A host with a write-back cache also keeps its own idea of the file's size.
  void refresh_caches() const {
    std::int64_t size = 0;
    communicator_.on_root([&] { size = PosixFile(partial_, O_RDONLY).size(); });
    size = communicator_.reduced(size, MPI_MAX);
    communicator_.throw_on_all_if_any_fails([&] {
      if (const PosixFile file(partial_, O_WRONLY); file.size() < size) file.truncate(size);
    });
    drop_from_caches(partial_, communicator_);
  }

  std::optional<Loss> find_loss(const Digests& digests) {
    Contents written;
    std::vector<StoredDataset> datasets;
    Digests expected;
    for (std::size_t e = 0; e < digests.size(); ++e) {
      const Entry& entry = contents_.entries[e];
      const DatasetStorage storage = geometry_.storage_of(entry);
      if (storage.as_fill_value) continue;
      written.entries.emplace_back(entry).recipe.reset();
      datasets.push_back({.chunk = storage.chunk});
      expected.push_back(digests[e]);
    }
    std::optional<Loss> loss;
    try {
      if (file_.has_separate_caches) refresh_caches();
      const StoredDigests stored =
          SlabReader(partial_, written, datasets, {}, communicator_, totals_).read();
      if (const auto& messages = stored.failures.by_entry(); !messages.empty()) {
        loss = {messages.begin()->second, stored.failures.may_pass()};
      } else if (stored.digests != expected) {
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
  void read_back(const Digests& digests) {
    if (!find_loss(digests)) return;
    const auto loss = find_loss(digests);
    if (!loss) return;
    if (loss->may_pass) {
      fail<SystemError>(partial_, "could not be read back (", loss->sign, "); use ",
                        spellings_.resume, " to try again, or ", spellings_.force,
                        " to start again");
    }
    if (file_.lock) file_.lock->forget_progress();
    fail_for_lost_values(partial_, loss->sign);
  }

  const FileToFill& file_;
  std::string partial_;
  const Contents& contents_;
  const Geometry& geometry_;
  const Schedule& schedule_;
  const Communicator& communicator_;
  const WriteOptions& options_;
  const OptionSpellings& spellings_;
  RankTotals& totals_;
  FilledFile filled_;
  /// Compressed chunks are written without HDF5, and MPI-IO's writes may share pages.
  bool needs_reading_back_ = false;
};

}  // namespace

FilledFile fill_file(const FileToFill& file, const Communicator& communicator,
                     const WriteOptions& options, const OptionSpellings& spellings,
                     RankTotals& totals) {
  return FileFiller(file, communicator, options, spellings, totals).fill();
}

}  // namespace kindling::detail

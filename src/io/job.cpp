#include "io/job.hpp"

#include <cmath>

#include "io/digest.hpp"

namespace kindling::detail {
namespace {

/// Ranks compare notes this often: on errors, on stopping, and on progress.
constexpr double round_seconds = 0.2;
/// Bounds the memory that slabs take while they wait for a checkpoint.
constexpr std::size_t most_noted = 1 << 19;

/// A killed job loses at most a twentieth of its work, and a long one seldom waits for the disk.
double checkpoint_interval(double elapsed) { return std::clamp(elapsed / 20, 0.35, 120.0); }

hdf5::OverRanks over_ranks(const Team& team, double value, bool counts = true) {
  double extremes[] = {counts ? -value : -INFINITY, counts ? value : -INFINITY};
  double sums[] = {counts ? value : 0, counts ? 1.0 : 0};
  team.reduce(extremes, MPI_MAX);
  team.reduce(sums, MPI_SUM);
  if (sums[1] == 0) return {};
  return {-extremes[0], std::clamp(sums[0] / sums[1], -extremes[0], extremes[1]), extremes[1]};
}

}  // namespace

Job::Job(const Contents& contents, const Schedule& schedule, const Team& team,
         const hdf5::WriteOptions& options)
    : contents_(contents),
      schedule_(schedule),
      team_(team),
      options_(options),
      digests_(contents.entries.size()) {
  team.agree(
      [&] { maker_.emplace(contents, schedule, options.device.value_or(get_default_device())); });
}

const Dataset& Job::dataset_of(const Sink& sink, std::size_t task) {
  if (!dataset_ || open_task_ != task) {
    dataset_.reset();
    dataset_.emplace(sink.group, contents_.entries[schedule_.tasks()[task].entry].name);
    open_task_ = task;
  }
  return *dataset_;
}

void Job::count_finished(Share share, Journal& journal) {
  while (const auto slab = share.next()) {
    const auto digest = journal.find(schedule_.number_of(*slab));
    if (!digest) continue;
    digests_[schedule_.tasks()[slab->task].entry] += *digest;
    resumed_ += schedule_.bytes_in(*slab);
  }
}

void Job::top_up(Share& share, const Sink& sink) {
  while (maker_->has_room()) {
    const auto slab = share.next();
    if (!slab) return;
    if (sink.resumed && sink.journal->find(schedule_.number_of(*slab))) continue;
    const Stopwatch watch;
    maker_->ask(*slab);
    seconds_[generating] += watch.seconds();
  }
}

void Job::finish_slab(const Sink& sink) {
  Stopwatch watch;
  const MadeSlab made = maker_->take();
  const std::size_t index = schedule_.tasks()[made.slab.task].entry;
  const Entry& entry = contents_.entries[index];
  generated_ += schedule_.bytes_in(made.slab);
  seconds_[generating] += watch.lap();

  std::uint64_t digest = 0;
  for_each_box(made.boxes, made.values, entry.dtype, [&](const Box& box, const std::byte* values) {
    digest += digest_box(values, entry.dtype, entry.sizes, box);
  });
  digests_[index] += digest;
  seconds_[digesting] += watch.lap();
  if (sink.group < 0) return;

  for_each_box(made.boxes, made.values, entry.dtype, [&](const Box& box, const std::byte* values) {
    dataset_of(sink, made.slab.task).write(&box, values, sink.collective.value_or(H5P_DEFAULT));
  });
  written_ += schedule_.bytes_in(made.slab);
  if (sink.journal != nullptr && sink.journal->noted() < 2 * most_noted)
    sink.journal->note(schedule_.number_of(made.slab), digest);
  seconds_[writing] += watch.lap();
}

void Job::work_a_while(Share& share, const Sink& sink) {
  for (const Stopwatch round;
       maker_->next() != nullptr && round.seconds() < round_seconds && !asked_to_stop();) {
    finish_slab(sink);
    top_up(share, sink);
  }
}

void Job::write_together(Share& share, const Sink& sink, std::size_t task) {
  // A collective write may hang, or lose data unseen, when the disk fills. So stop short of that.
  if (sink.grows) {
    team_.agree([&] {
      const std::int64_t most =
          (schedule_.largest_slab_bytes() / 8 * 9 + (64 << 10)) * team_.size();
      sink.data->require_room(most, sink.data->size() + most);
    });
  }
  team_.agree_after_collective([&] { dataset_of(sink, task); });
  team_.agree_after_collective([&] {
    if (maker_->next() != nullptr && maker_->next()->task == task) return finish_slab(sink);
    dataset_of(sink, task).write(nullptr, &task, sink.collective.value());
  });
  team_.agree([&] { top_up(share, sink); });
}

void Job::checkpoint(const Sink& sink) {
  const Stopwatch watch;
  team_.agree_after_collective(
      [&] { h5::check(H5Fflush(sink.group, H5F_SCOPE_GLOBAL), "sync the file"); });
  // The serial driver's flush stops at the page cache.
  team_.agree([&] { sink.data->sync(); });
  team_.agree([&] { sink.journal->commit(); });
  seconds_[syncing] += watch.seconds();
}

bool Job::run(Share share, const Sink& sink) {
  const Region region("hdf5::write");
  const Stopwatch elapsed;
  Stopwatch since_checkpoint;
  const auto none = std::ssize(schedule_.tasks());
  const bool records = sink.journal != nullptr;
  bool complete = false;
  try {
    team_.agree([&] {
      if (sink.resumed) count_finished(share, *sink.journal);
      top_up(share, sink);
    });
    for (;;) {
      const bool checkpoint_due =
          records && options_.sync &&
          (since_checkpoint.seconds() > checkpoint_interval(elapsed.seconds()) ||
           sink.journal->noted() > most_noted);
      const Slab* next = maker_->next();
      std::int64_t notes[] = {next != nullptr ? -static_cast<std::int64_t>(next->task) : -none,
                              asked_to_stop(), checkpoint_due};
      team_.reduce(notes, MPI_MAX);
      const std::int64_t done = team_.reduced(generated_ + resumed_, MPI_SUM);
      if (options_.progress) options_.progress(done, schedule_.bytes());
      complete = -notes[0] == none;
      const bool stop = !complete && notes[1] != 0;
      if (records && (stop || (complete ? options_.sync : notes[2] != 0))) {
        checkpoint(sink);
        since_checkpoint.lap();
      }
      if (complete || stop) break;
      if (sink.collective) {
        write_together(share, sink, -notes[0]);
      } else {
        team_.agree([&] { work_a_while(share, sink); });
      }
    }
  } catch (const Error&) {
    dataset_.reset();
    throw;
  }
  dataset_.reset();
  return complete;
}

void Job::write_given_values(hid_t group) {
  const Stopwatch watch;
  team_.agree([&] {
    for (std::size_t e = 0; e < digests_.size(); ++e) {
      const Entry& entry = contents_.entries[e];
      if (!entry.local.defined()) continue;
      digests_[e] = write_local(group, entry);
      written_ += entry.local.nbytes();
    }
  });
  seconds_[writing] += group < 0 ? 0 : watch.seconds();
}

std::vector<std::uint64_t> Job::digests() const {
  std::vector<std::uint64_t> totals = digests_;
  team_.add_up(totals);
  for (std::size_t e = 0; e < totals.size(); ++e) {
    if (contents_.entries[e].is_constant()) totals[e] = constant_digest(contents_.entries[e]);
  }
  return totals;
}

hdf5::WriteReport Job::report() const {
  std::int64_t bytes[] = {generated_, written_, resumed_};
  team_.reduce(bytes, MPI_SUM);
  const auto phase = [&](Activity activity, std::int64_t own_bytes) {
    const double seconds = seconds_[activity];
    const bool worked = own_bytes > 0 && seconds > 0;
    const hdf5::OverRanks times = over_ranks(team_, seconds);
    return hdf5::Phase{
        times, over_ranks(team_, worked ? static_cast<double>(own_bytes) / seconds : 0, worked)};
  };
  return {.logical_bytes = logical_bytes(contents_),
          .generated_bytes = bytes[0],
          .written_bytes = bytes[1],
          .resumed_bytes = bytes[2],
          .slab_bytes = schedule_.largest_slab_bytes(),
          .share_bytes = over_ranks(team_, static_cast<double>(generated_)),
          .generate = phase(generating, generated_),
          .digest = phase(digesting, generated_),
          .write = phase(writing, written_),
          .sync = phase(syncing, written_)};
}

std::vector<std::uint64_t> item_digests(const Contents& contents,
                                        const std::vector<std::uint64_t>& digests) {
  std::vector<std::uint64_t> sums(digests.empty() ? 0 : contents.entries.back().item + 1);
  for (std::size_t e = 0; e < digests.size(); ++e) sums[contents.entries[e].item] += digests[e];
  return sums;
}

int slab_threads(const hdf5::WriteOptions& options) {
  require_kokkos("hdf5::write");
  return options.device.value_or(get_default_device()).is_gpu() ? gpu_slab_threads
                                                                : host_concurrency();
}

hdf5::WriteReport generate_only(const std::vector<hdf5::Item>& items, const Team& team,
                                const hdf5::WriteOptions& options,
                                std::optional<std::pair<std::int64_t, std::int64_t>> as_rank) {
  const Stopwatch watch;
  const auto [rank, ranks] =
      as_rank.value_or(std::pair<std::int64_t, std::int64_t>(team.rank(), team.size()));
  const Contents contents = contents_of(items, team);
  const auto threads = static_cast<int>(team.reduced<std::int64_t>(slab_threads(options), MPI_MAX));
  const Schedule schedule =
      schedule_of(contents, Geometry::choose(contents, options, ranks, threads));
  Job job(contents, schedule, team, options);
  const bool complete = job.run(share_for(schedule, options, rank, ranks), {});
  hdf5::WriteReport report = job.report();
  if (complete) {
    report.digests = item_digests(contents, job.digests());
  } else {
    report.outcome = hdf5::WriteReport::Outcome::stopped;
  }
  report.seconds = team.reduced(watch.seconds(), MPI_MAX);
  return report;
}

}  // namespace kindling::detail

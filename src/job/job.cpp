// The main loop: generate, checksum and write slabs.

#include "job/job.hpp"

#include "backend/runtime.hpp"
#include "core/system.hpp"
#include "core/tensor.hpp"
#include "distributed/communicator.hpp"
#include "job/digest.hpp"
#include "loops/copy.hpp"

namespace kindling::detail {
namespace {

/// The ranks exchange errors, requests to stop and progress this often.
constexpr double round_seconds = 0.2;
/// Bounds the memory that slabs take while they wait for a checkpoint.
constexpr std::size_t most_noted = 1 << 19;

/// Write-back starts after so many bytes, so that the disk works while the next are made.
constexpr std::int64_t write_back_bytes = 8 << 20;

/// The interval is such that a killed job loses a twentieth of its work, and checkpoints take at
/// most a twentieth of its time.
double checkpoint_interval(double elapsed, double cost) {
  return std::max(std::clamp(elapsed / 20, 0.35, 120.0), std::min(20 * cost, 600.0));
}

/// Gives the output this rank's part of an entry without a recipe, and returns that part's digest.
std::uint64_t hand_over(const Entry& entry, std::size_t index, Output& output) {
  return digest_pieces(
      entry.local, entry.box, entry.sizes,
      [&](const Box& piece, const std::byte* values) { output.take(index, piece, values); });
}

std::uint64_t digest_on_host(const MadeSlab& made, const Entry& entry) {
  std::uint64_t digest = 0;
  for_each_box(made.boxes, made.values, entry.dtype, [&](const Box& box, const std::byte* values) {
    digest += digest_box(values, entry.dtype, entry.sizes, box);
  });
  return digest;
}

}  // namespace

std::int64_t most_bytes_kept(const Contents& contents, const Schedule& schedule,
                             const Share& share) {
  std::int64_t most = 0;
  for (const std::size_t task : share.tasks()) {
    const Recipe& recipe = contents.entries[schedule.tasks()[task].entry].recipe.value();
    most = std::max(most, recipe.plan().traits().kept_bytes);
  }
  return most;
}

Job::Job(const Contents& contents, const Schedule& schedule, const Communicator& communicator,
         const WriteOptions& options, RankTotals& totals)
    : contents_(contents),
      schedule_(schedule),
      communicator_(communicator),
      options_(options),
      callbacks_(options),
      digests_(contents.entries.size()),
      totals_(totals) {
  communicator.throw_on_all_if_any_fails([&] {
    if (device().is_meta()) throw Error("the device meta makes no values to write");
  });
}

void Job::hand_over_given_values(Output& output) {
  const Stopwatch watch;
  communicator_.throw_on_all_if_any_fails([&] {
    for (std::size_t e = 0; e < digests_.size(); ++e) {
      const Entry& entry = contents_.entries[e];
      if (!entry.local.defined() || entry.local.numel() == 0) continue;
      digests_[e] = hand_over(entry, e, output);
      if (output.stores()) totals_.written_bytes += entry.local.nbytes();
    }
  });
  if (output.stores()) totals_.writing += watch.seconds();
}

/// Counts what an earlier run finished, and asks for the first slabs of the rest.
void Job::begin(Share& share, const Output& output) {
  require_node_memory("write", communicator_, most_bytes_kept(contents_, schedule_, share));
  communicator_.throw_on_all_if_any_fails([&] {
    maker_.emplace(contents_, schedule_, device(), output.wants_values());
    for (Share all = share; record_ && record_->resumed;) {
      const auto slab = all.next();
      if (!slab) break;
      const auto digest = record_->journal->find(schedule_.number_of(*slab));
      if (!digest) continue;
      digests_[schedule_.tasks()[slab->task].entry] += *digest;
      totals_.resumed_bytes += schedule_.bytes_in(*slab);
    }
    top_up(share);
  });
}

void Job::top_up(Share& share) {
  while (maker_->has_room()) {
    const auto slab = share.next();
    if (!slab) return;
    if (record_ && record_->resumed && record_->journal->find(schedule_.number_of(*slab))) continue;
    const Stopwatch watch;
    maker_->ask(*slab);
    totals_.generating += watch.seconds();
  }
}

void Job::finish_slab(Output& output) {
  Stopwatch watch;
  const MadeSlab made = maker_->take();
  const std::size_t index = schedule_.tasks()[made.slab.task].entry;
  const Entry& entry = contents_.entries[index];
  totals_.generated_bytes += schedule_.bytes_in(made.slab);
  totals_.generating += watch.lap();

  const std::uint64_t digest = made.digest ? *made.digest : digest_on_host(made, entry);
  digests_[index] += digest;
  totals_.digesting += watch.lap();
  if (!output.wants_values()) return;

  for_each_box(made.boxes, made.values, entry.dtype,
               [&](const Box& box, const std::byte* values) { output.take(index, box, values); });
  if (!output.stores()) return;
  totals_.written_bytes += schedule_.bytes_in(made.slab);
  if (record_ && record_->journal->noted() < 2 * most_noted)
    record_->journal->note(schedule_.number_of(made.slab), digest);
  if (options_.sync && totals_.written_bytes - written_at_last_start_ >= write_back_bytes) {
    output.start_sync();
    written_at_last_start_ = totals_.written_bytes;
  }
  totals_.writing += watch.lap();
}

void Job::work_one_round(Share& share, Output& output) {
  communicator_.throw_on_all_if_any_fails([&] {
    for (const Stopwatch round; maker_->next() != nullptr;) {
      finish_slab(output);
      top_up(share);
      if (round.seconds() > round_seconds || output.is_full() || callbacks_.should_stop()) return;
    }
  });
  const Stopwatch watch;
  output.end_round();
  if (output.stores()) totals_.writing += watch.seconds();
}

void Job::write_collectively(Share& share, Output& output, std::size_t task) {
  const std::size_t entry = schedule_.tasks()[task].entry;
  output.begin_collective_write(entry);
  communicator_.throw_on_all_if_collective_fails([&] {
    if (maker_->next() != nullptr && maker_->next()->task == task) return finish_slab(output);
    output.write_nothing(entry);
  });
  communicator_.throw_on_all_if_any_fails([&] { top_up(share); });
}

/// Progress is recorded only once its data is durable on every rank.
double Job::checkpoint(Output& output) {
  const Stopwatch watch;
  output.sync();
  communicator_.throw_on_all_if_any_fails([&] {
    if (communicator_.is_root()) record_->journal->require_still_held();
    record_->journal->commit(complete_ && record_->is_named_at_once ? Journal::Durability::unsynced
                                                                    : Journal::Durability::synced);
  });
  totals_.syncing += watch.seconds();
  return watch.seconds();
}

void Job::run(Share share, Output& output, std::optional<Record> record) {
  const Region region("job");
  const Stopwatch elapsed;
  Stopwatch since_checkpoint;
  record_ = record;
  // One sync is for the data, and one for the journal.
  double checkpoint_cost = record ? 2 * communicator_.reduced(record->sync_seconds, MPI_MAX) : 0;
  begin(share, output);
  totals_.creating += totals_.rest();
  for (bool goes_on = true; goes_on;) {
    callbacks_.tell_progress(
        communicator_.reduced(totals_.generated_bytes + totals_.resumed_bytes, MPI_SUM),
        schedule_.bytes());
    const Slab* next = maker_->next();
    const std::size_t tasks = schedule_.tasks().size();
    const bool is_due = record_ && (since_checkpoint.seconds() >
                                        checkpoint_interval(elapsed.seconds(), checkpoint_cost) ||
                                    record_->journal->noted() > most_noted);
    std::int64_t notes[] = {static_cast<std::int64_t>(next != nullptr ? tasks - next->task : 0),
                            callbacks_.should_stop(), callbacks_.has_failed(), is_due,
                            totals_.generated_bytes > 0};
    communicator_.reduce(notes, MPI_MAX);
    const auto [tasks_left, stop_asked, callback_failed, checkpoint_due, has_advanced] = notes;

    complete_ = tasks_left == 0 && callback_failed == 0;
    // A run that could stop before its first slab might be resumed for ever.
    const bool may_stop = !record_ || has_advanced != 0 || callback_failed != 0;
    const bool stops = !complete_ && stop_asked != 0 && may_stop;
    goes_on = !complete_ && !stops;
    if (record_ && (stops || (options_.sync && (complete_ || checkpoint_due != 0)))) {
      checkpoint_cost = checkpoint(output);
      since_checkpoint.lap();
    }
    if (goes_on && output.is_collective()) {
      write_collectively(share, output, tasks - tasks_left);
    } else if (goes_on) {
      work_one_round(share, output);
    }
  }
  totals_.waiting += totals_.rest();
}

std::vector<std::uint64_t> Job::digests() const {
  std::vector<std::uint64_t> totals = digests_;
  communicator_.sum_in_place(totals);
  for (std::size_t e = 0; e < totals.size(); ++e) {
    const Entry& entry = contents_.entries[e];
    if (const auto constant = entry.constant())
      totals[e] = digest_constant(constant->value, entry.dtype, product(entry.sizes));
  }
  return totals;
}

WriteReport Job::report() const {
  WriteReport report;
  report.outcome = complete_ ? WriteReport::Outcome::complete : WriteReport::Outcome::stopped;
  if (complete_) report.digests = item_digests(contents_, digests());
  report.logical_bytes = logical_bytes(contents_);
  report.slab_bytes = schedule_.largest_slab_bytes();
  return report;
}

}  // namespace kindling::detail

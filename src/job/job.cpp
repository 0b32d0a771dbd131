// Makes, digests and hands over slabs in rounds, between which the ranks compare notes.

#include "job/job.hpp"

#include "backend/runtime.hpp"
#include "core/system.hpp"
#include "core/tensor.hpp"
#include "distributed/communicator.hpp"
#include "job/digest.hpp"
#include "loops/copy.hpp"

namespace kindling::detail {
namespace {

/// Ranks compare notes this often: on errors, on stopping, and on progress.
constexpr double round_seconds = 0.2;
/// Bounds the memory that slabs take while they wait for a checkpoint.
constexpr std::size_t most_noted = 1 << 19;

/// Write-back starts after so many bytes, so that the disk works while the next are made.
constexpr std::int64_t write_back_bytes = 8 << 20;

/// A killed job loses a twentieth of its work, and checkpoints take a twentieth of its time at
/// most.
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

Job::Job(const Contents& contents, const Schedule& schedule, const Team& team,
         const WriteOptions& options, Tally& tally)
    : contents_(contents),
      schedule_(schedule),
      team_(team),
      options_(options),
      callbacks_(options),
      digests_(contents.entries.size()),
      tally_(tally) {
  team.agree([&] {
    if (device().is_meta()) throw Error("the device meta makes no values to write");
  });
}

void Job::hand_over_given_values(Output& output) {
  const Stopwatch watch;
  team_.agree([&] {
    for (std::size_t e = 0; e < digests_.size(); ++e) {
      const Entry& entry = contents_.entries[e];
      if (!entry.local.defined() || entry.local.numel() == 0) continue;
      digests_[e] = hand_over(entry, e, output);
      if (output.stores()) tally_.written_bytes += entry.local.nbytes();
    }
  });
  if (output.stores()) tally_.writing += watch.seconds();
}

/// Counts what an earlier run finished, and asks for the first slabs of the rest.
void Job::begin(Share& share, const Output& output) {
  require_node_memory("write", team_, most_bytes_kept(contents_, schedule_, share));
  team_.agree([&] {
    maker_.emplace(contents_, schedule_, device(), output.wants_values());
    for (Share all = share; record_ && record_->resumed;) {
      const auto slab = all.next();
      if (!slab) break;
      const auto digest = record_->journal->find(schedule_.number_of(*slab));
      if (!digest) continue;
      digests_[schedule_.tasks()[slab->task].entry] += *digest;
      tally_.resumed_bytes += schedule_.bytes_in(*slab);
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
    tally_.generating += watch.seconds();
  }
}

void Job::finish_slab(Output& output) {
  Stopwatch watch;
  const MadeSlab made = maker_->take();
  const std::size_t index = schedule_.tasks()[made.slab.task].entry;
  const Entry& entry = contents_.entries[index];
  tally_.generated_bytes += schedule_.bytes_in(made.slab);
  tally_.generating += watch.lap();

  const std::uint64_t digest = made.digest ? *made.digest : digest_on_host(made, entry);
  digests_[index] += digest;
  tally_.digesting += watch.lap();
  if (!output.wants_values()) return;

  for_each_box(made.boxes, made.values, entry.dtype,
               [&](const Box& box, const std::byte* values) { output.take(index, box, values); });
  if (!output.stores()) return;
  tally_.written_bytes += schedule_.bytes_in(made.slab);
  if (record_ && record_->journal->noted() < 2 * most_noted)
    record_->journal->note(schedule_.number_of(made.slab), digest);
  if (options_.sync && tally_.written_bytes - written_at_last_start_ >= write_back_bytes) {
    output.start_sync();
    written_at_last_start_ = tally_.written_bytes;
  }
  tally_.writing += watch.lap();
}

void Job::work_a_while(Share& share, Output& output) {
  team_.agree([&] {
    for (const Stopwatch round; maker_->next() != nullptr;) {
      finish_slab(output);
      top_up(share);
      if (round.seconds() > round_seconds || output.is_full() || callbacks_.should_stop()) return;
    }
  });
  const Stopwatch watch;
  output.end_round();
  if (output.stores()) tally_.writing += watch.seconds();
}

void Job::take_turn(Share& share, Output& output, std::size_t task) {
  const std::size_t entry = schedule_.tasks()[task].entry;
  output.begin_turn(entry);
  team_.agree_after_collective([&] {
    if (maker_->next() != nullptr && maker_->next()->task == task) return finish_slab(output);
    output.pass_turn(entry);
  });
  team_.agree([&] { top_up(share); });
}

/// Progress is recorded only once its data is durable on every rank.
double Job::checkpoint(Output& output) {
  const Stopwatch watch;
  output.sync();
  team_.agree([&] {
    if (team_.is_first()) record_->journal->require_still_held();
    record_->journal->commit(complete_ && record_->is_named_at_once ? Journal::Durability::unsynced
                                                                    : Journal::Durability::synced);
  });
  tally_.syncing += watch.seconds();
  return watch.seconds();
}

void Job::run(Share share, Output& output, std::optional<Record> record) {
  const Region region("job");
  const Stopwatch elapsed;
  Stopwatch since_checkpoint;
  record_ = record;
  // One sync is for the data, and one for the journal.
  double checkpoint_cost = record ? 2 * team_.reduced(record->sync_seconds, MPI_MAX) : 0;
  begin(share, output);
  tally_.creating += tally_.rest();
  for (bool goes_on = true; goes_on;) {
    callbacks_.tell_progress(team_.reduced(tally_.generated_bytes + tally_.resumed_bytes, MPI_SUM),
                             schedule_.bytes());
    const Slab* next = maker_->next();
    const std::size_t tasks = schedule_.tasks().size();
    const bool is_due = record_ && (since_checkpoint.seconds() >
                                        checkpoint_interval(elapsed.seconds(), checkpoint_cost) ||
                                    record_->journal->noted() > most_noted);
    std::int64_t notes[] = {static_cast<std::int64_t>(next != nullptr ? tasks - next->task : 0),
                            callbacks_.should_stop(), callbacks_.has_failed(), is_due,
                            tally_.generated_bytes > 0};
    team_.reduce(notes, MPI_MAX);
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
      take_turn(share, output, tasks - tasks_left);
    } else if (goes_on) {
      work_a_while(share, output);
    }
  }
  tally_.waiting += tally_.rest();
}

std::vector<std::uint64_t> Job::digests() const {
  std::vector<std::uint64_t> totals = digests_;
  team_.add_up(totals);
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

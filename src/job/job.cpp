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

/// Bounds the memory that slabs take while they wait for a checkpoint.
constexpr std::size_t most_noted = 1 << 19;

/// The interval is such that a killed job loses a twentieth of its work, and checkpoints take at
/// most a twentieth of its time.
double checkpoint_interval(double elapsed, double cost) {
  return std::max(std::clamp(elapsed / 20, 0.35, 120.0), std::min(20 * cost, 600.0));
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

void Job::hand_over_given_values(
    FunctionRef<void(std::size_t entry, const Box& box, const std::byte* values)> write) {
  const Timed timed(totals_.writing);
  communicator_.throw_on_all_if_any_fails([&] {
    for (std::size_t e = 0; e < digests_.size(); ++e) {
      const Entry& entry = contents_.entries[e];
      if (!entry.local.defined() || entry.local.numel() == 0) continue;
      digests_[e] = digest_pieces(
          entry.local, entry.box, entry.sizes,
          [&](const Box& piece, const std::byte* values) { write(e, piece, values); });
      totals_.written_bytes += entry.local.nbytes();
      has_unsynced_values_ = true;
    }
  });
}

/// Counts what an earlier run finished, and finds the first slab of the rest.
void Job::begin(const Output& output) {
  require_node_memory("write", communicator_, most_bytes_kept(contents_, schedule_, share_));
  communicator_.throw_on_all_if_any_fails([&] {
    maker_.emplace(contents_, schedule_, device(), output.stores());
    for (Share all = share_; record_ && record_->resumed;) {
      const auto slab = all.next();
      if (!slab) break;
      const auto digest = record_->journal->find(schedule_.number_of(*slab));
      was_done_.push_back(digest.has_value());
      if (!digest) continue;
      digests_[schedule_.tasks()[slab->task].entry] += *digest;
      totals_.resumed_bytes += schedule_.bytes_in(*slab);
    }
    find_next_slab();
  });
}

void Job::find_next_slab() {
  for (; slabs_passed_ < was_done_.size() && was_done_[slabs_passed_]; ++slabs_passed_)
    share_.next();
  upcoming_ = share_.next();
  ++slabs_passed_;
}

const Slab* Job::next_slab() const {
  return maker_->next() != nullptr ? maker_->next() : upcoming_ ? &*upcoming_ : nullptr;
}

void Job::make_slab(Output& output) {
  Stopwatch watch;
  for (; upcoming_ && maker_->has_room(); find_next_slab()) {
    std::byte* place =
        maker_->can_make_in_place(*upcoming_) ? output.room_for(*upcoming_) : nullptr;
    if (place != nullptr) totals_.writing += watch.lap();
    maker_->ask(*upcoming_, place);
  }
  MadeSlab made = maker_->take();
  const std::size_t entry = schedule_.tasks()[made.slab.task].entry;
  totals_.generated_bytes += schedule_.bytes_in(made.slab);
  totals_.generating += watch.lap();

  if (!made.digest) made.digest = digest_boxes(made.boxes, contents_.entries[entry], made.values);
  digests_[entry] += *made.digest;
  totals_.digesting += watch.lap();
  if (!output.stores()) return;

  output.take(entry, made);
  has_unsynced_values_ = true;
  totals_.written_bytes += schedule_.bytes_in(made.slab);
  if (record_ && record_->journal->noted() < 2 * most_noted)
    record_->journal->note(schedule_.number_of(made.slab), *made.digest);
  totals_.writing += watch.lap();
}

bool Job::is_checkpoint_due() const {
  return record_ && options_.sync &&
         (since_checkpoint_.seconds() > checkpoint_interval(elapsed_.seconds(), checkpoint_cost_) ||
          record_->journal->noted() > most_noted);
}

void Job::checkpoint(Output& output) {
  const bool is_alone = output.pace() == Output::Pace::own;
  if (is_alone && !std::exchange(has_unsynced_values_, false)) return;
  Stopwatch watch;
  if (is_alone) output.flush();
  totals_.writing += watch.lap();
  output.sync();
  const auto commit = [&] {
    if (communicator_.is_root()) record_->journal->require_still_held();
    record_->journal->commit();
  };
  is_alone ? commit() : communicator_.throw_on_all_if_any_fails(commit);
  checkpoint_cost_ = watch.seconds();
  totals_.syncing += checkpoint_cost_;
  since_checkpoint_.lap();
}

void Job::run_at_own_pace(Output& output) {
  SharedStatus status(communicator_, callbacks_, totals_, schedule_.bytes());
  status.run([&] {
    // A run that could stop before its first slab might be resumed for ever.
    for (bool stops = !record_ && status.should_stop(); !stops && next_slab() != nullptr;) {
      make_slab(output);
      stops = status.should_stop();
      if (!stops && is_checkpoint_due()) checkpoint(output);
    }
    if (status.has_heard_of_failure()) return;
    if (record_ && options_.sync) return checkpoint(output);
    const Timed timed(totals_.writing);
    output.flush();
  });
  complete_ = communicator_.reduced<std::int64_t>(next_slab() != nullptr || callbacks_.has_failed(),
                                                  MPI_MAX) == 0;
  if (record_ && !complete_) communicator_.throw_on_all_if_any_fails([&] { checkpoint(output); });
}

void Job::work_one_round(Output& output) {
  communicator_.throw_on_all_if_any_fails([&] {
    for (const Stopwatch round; next_slab() != nullptr;) {
      make_slab(output);
      if (round.seconds() > status_seconds || output.is_full() || callbacks_.should_stop()) return;
    }
  });
  const Timed timed(totals_.writing);
  output.end_round();
}

void Job::write_collectively(Output& output, std::size_t task) {
  const std::size_t entry = schedule_.tasks()[task].entry;
  output.begin_collective_write(entry);
  communicator_.throw_on_all_if_collective_fails([&] {
    if (next_slab() != nullptr && next_slab()->task == task) return make_slab(output);
    const Timed timed(totals_.writing);
    output.write_nothing(entry);
  });
}

void Job::run_in_rounds(Output& output) {
  const std::size_t tasks = schedule_.tasks().size();
  for (bool has_advanced = false;; has_advanced = true) {
    callbacks_.tell_progress(
        communicator_.reduced(totals_.generated_bytes + totals_.resumed_bytes, MPI_SUM),
        schedule_.bytes());
    const Slab* next = next_slab();
    std::int64_t notes[] = {static_cast<std::int64_t>(next != nullptr ? tasks - next->task : 0),
                            callbacks_.should_stop(), callbacks_.has_failed(), is_checkpoint_due()};
    communicator_.reduce(notes, MPI_MAX);
    const auto [tasks_left, stop_asked, callback_failed, checkpoint_due] = notes;

    complete_ = tasks_left == 0 && callback_failed == 0;
    const bool stops = !complete_ && stop_asked != 0 && (has_advanced || callback_failed != 0);
    if (stops || checkpoint_due != 0 || (complete_ && options_.sync)) checkpoint(output);
    if (stops || complete_) return output.flush();
    if (output.pace() == Output::Pace::collective) {
      write_collectively(output, tasks - tasks_left);
    } else {
      work_one_round(output);
    }
  }
}

void Job::run(Share share, Output& output, std::optional<Record> record) {
  const Region region("job");
  share_ = std::move(share);
  record_ = record;
  if (record) checkpoint_cost_ = communicator_.reduced(record->sync_seconds, MPI_MAX);
  begin(output);
  totals_.creating += totals_.rest();
  elapsed_ = since_checkpoint_ = {};
  output.pace() == Output::Pace::own ? run_at_own_pace(output) : run_in_rounds(output);
  if (record && !complete_)
    communicator_.throw_on_all_if_any_fails([&] { record->journal->file().sync(); });
  totals_.waiting += totals_.rest();
}

std::optional<std::vector<std::uint64_t>> Job::digests() const {
  if (!complete_) return std::nullopt;
  std::vector<std::uint64_t> totals = digests_;
  communicator_.sum_in_place(totals);
  add_digests_of_constants(contents_, totals);
  return totals;
}

void add_digests_of_constants(const Contents& contents, std::vector<std::uint64_t>& digests) {
  for (std::size_t e = 0; e < digests.size(); ++e) {
    const Entry& entry = contents.entries[e];
    if (const auto constant = entry.constant(); constant && entry.whole.empty())
      digests[e] = digest_constant(constant->value, entry.dtype, product(entry.sizes));
  }
}

WriteReport report_on(const Contents& contents, const Schedule& schedule,
                      const std::optional<std::vector<std::uint64_t>>& digests) {
  return {.outcome = digests ? WriteReport::Outcome::complete : WriteReport::Outcome::stopped,
          .digests = digests ? item_digests(contents, *digests) : std::vector<std::uint64_t>(),
          .logical_bytes = logical_bytes(contents),
          .slab_bytes = schedule.largest_slab_bytes()};
}

}  // namespace kindling::detail

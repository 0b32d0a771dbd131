// The loop that makes a rank's slabs, digests them and gives them to an output.

#pragma once

#include <optional>

#include "job/output.hpp"
#include "job/rank_totals.hpp"
#include "job/share.hpp"
#include "job/slab_maker.hpp"
#include "job/status.hpp"

namespace kindling::detail {

/// All of its methods are collective.
class Job {
 public:
  Job(const Contents& contents, const Schedule& schedule, const Communicator& communicator,
      const WriteOptions& options, RankTotals& totals);

  /// Where progress is recorded, and whether some is there already.
  struct Record {
    Journal* journal;
    bool resumed;
    /// How long a sync has taken, if one has been timed.
    double sync_seconds = 0;
  };

  /// Digests the entries whose values the application gave, and that have no recipe. `write` gets
  /// this rank's boxes of them.
  void hand_over_given_values(
      FunctionRef<void(std::size_t entry, const Box& box, const std::byte* values)> write);
  /// Works through the share, until it is done or any rank asks to stop.
  void run(Share share, Output& output, std::optional<Record> record = {});

  /// Throws if a callback did. Call it after run(), once the output is closed.
  void rethrow_from_callbacks() const { callbacks_.rethrow(communicator_); }
  /// Gives each entry's digest, or nothing if run() was stopped.
  std::optional<std::vector<std::uint64_t>> digests() const;

 private:
  Device device() const { return options_.device.value_or(get_default_device()); }
  void begin(const Output& output);
  void find_next_slab();
  /// The slab that make_slab would give to the output.
  const Slab* next_slab() const;
  void make_slab(Output& output);
  bool is_checkpoint_due() const;
  /// Syncs the output, and then records the slabs that it has taken.
  void checkpoint(Output& output);
  void run_at_own_pace(Output& output);
  void run_in_rounds(Output& output);
  void work_one_round(Output& output);
  void write_collectively(Output& output, std::size_t task);

  const Contents& contents_;
  const Schedule& schedule_;
  const Communicator& communicator_;
  const WriteOptions& options_;
  Callbacks callbacks_;
  std::optional<SlabMaker> maker_;
  std::optional<Record> record_;
  std::vector<std::uint64_t> digests_;
  RankTotals& totals_;
  Share share_;
  /// The next slab of the share that the maker has not been asked for.
  std::optional<Slab> upcoming_;
  /// For each slab of a resumed share, whether the journal had it at the start.
  std::vector<bool> was_done_;
  std::size_t slabs_passed_ = 0;
  bool has_unsynced_values_ = false;
  Stopwatch elapsed_;
  Stopwatch since_checkpoint_;
  double checkpoint_cost_ = 0;
  bool complete_ = true;
};

/// The most that a source of these tasks keeps in memory between its slabs.
std::int64_t most_bytes_kept(const Contents& contents, const Schedule& schedule,
                             const Share& share);

/// Gives a job's report, without the fields that RankTotals fills in. A job that was stopped has
/// no digests for its entries.
WriteReport report_on(const Contents& contents, const Schedule& schedule,
                      const std::optional<std::vector<std::uint64_t>>& digests);

/// Puts the digests of constant tensors, which take no work, among those of the other entries.
void add_digests_of_constants(const Contents& contents, std::vector<std::uint64_t>& digests);

}  // namespace kindling::detail

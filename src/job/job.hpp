// The loop that makes a rank's slabs, digests them and gives them to an output.

#pragma once

#include <optional>

#include "job/callbacks.hpp"
#include "job/output.hpp"
#include "job/rank_totals.hpp"
#include "job/share.hpp"
#include "job/slab_maker.hpp"

namespace kindling::detail {

/// All of its methods are collective, except is_complete.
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
    /// Whether the file is renamed as soon as it is complete. The journal's last record then needs
    /// no sync, since it is deleted at once.
    bool is_named_at_once = false;
  };

  /// Writes the entries whose values the application gave, and that have no recipe.
  void hand_over_given_values(Output& output);
  /// Works through the share, until it is done or any rank asks to stop.
  void run(Share share, Output& output, std::optional<Record> record = {});

  /// Whether run() came to the end.
  bool is_complete() const { return complete_; }
  /// Throws if a callback did. Call it after run(), once the output is closed.
  void rethrow_from_callbacks() const { callbacks_.rethrow(communicator_); }
  /// Gives each entry's digest, once the job is complete.
  std::vector<std::uint64_t> digests() const;
  /// Gives the report, without the fields that RankTotals fills in.
  WriteReport report() const;

 private:
  Device device() const { return options_.device.value_or(get_default_device()); }
  void begin(Share& share, const Output& output);
  void top_up(Share& share);
  void finish_slab(Output& output);
  void work_one_round(Share& share, Output& output);
  void write_collectively(Share& share, Output& output, std::size_t task);
  /// Returns the seconds that it took.
  double checkpoint(Output& output);

  const Contents& contents_;
  const Schedule& schedule_;
  const Communicator& communicator_;
  const WriteOptions& options_;
  Callbacks callbacks_;
  std::optional<SlabMaker> maker_;
  std::optional<Record> record_;
  std::vector<std::uint64_t> digests_;
  RankTotals& totals_;
  std::int64_t written_at_last_start_ = 0;
  bool complete_ = false;
};

/// The most that a source of these tasks keeps in memory between its slabs.
std::int64_t most_bytes_kept(const Contents& contents, const Schedule& schedule,
                             const Share& share);

}  // namespace kindling::detail

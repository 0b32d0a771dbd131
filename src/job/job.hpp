// The loop that makes a rank's slabs, digests them and hands them to an output.

#pragma once

#include <optional>

#include "job/callbacks.hpp"
#include "job/output.hpp"
#include "job/share.hpp"
#include "job/slab_maker.hpp"
#include "job/tally.hpp"

namespace kindling::detail {

/// Its functions are collective, but for is_complete.
class Job {
 public:
  Job(const Contents& contents, const Schedule& schedule, const Team& team,
      const WriteOptions& options, Tally& tally);

  /// Where progress is recorded, and whether some is there already.
  struct Record {
    Journal* journal;
    bool resumed;
    /// What a sync has been seen to take, if one has.
    double sync_seconds = 0;
    /// Whether the file gets its name as soon as it is complete. The last record is then of no
    /// use by the time that a sync of it would have ended.
    bool is_named_at_once = false;
  };

  /// Hands over the entries that have values of their own.
  void hand_over_given_values(Output& output);
  /// Works through the share, until it is done or any rank asks to stop.
  void run(Share share, Output& output, std::optional<Record> record = {});

  /// Whether run() came to the end.
  bool is_complete() const { return complete_; }
  /// Throws if a callback did. Call it after run(), once the output is closed.
  void rethrow_from_callbacks() const { callbacks_.rethrow(team_); }
  /// Each entry's, of a job that completed.
  std::vector<std::uint64_t> digests() const;
  /// All but what the tally gives.
  WriteReport report() const;

 private:
  Device device() const { return options_.device.value_or(get_default_device()); }
  void begin(Share& share, const Output& output);
  void top_up(Share& share);
  void finish_slab(Output& output);
  void work_a_while(Share& share, Output& output);
  void take_turn(Share& share, Output& output, std::size_t task);
  /// Returns the seconds that it took.
  double checkpoint(Output& output);

  const Contents& contents_;
  const Schedule& schedule_;
  const Team& team_;
  const WriteOptions& options_;
  Callbacks callbacks_;
  std::optional<SlabMaker> maker_;
  std::optional<Record> record_;
  std::vector<std::uint64_t> digests_;
  Tally& tally_;
  std::int64_t written_at_last_start_ = 0;
  bool complete_ = false;
};

/// The most that a source of these tasks keeps in memory between its slabs.
std::int64_t most_bytes_kept(const Contents& contents, const Schedule& schedule,
                             const Share& share);

}  // namespace kindling::detail

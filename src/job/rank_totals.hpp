// The bytes and seconds of one rank's work.

#pragma once

#include "core/system.hpp"
#include "distributed/communicator.hpp"
#include "job/options.hpp"

namespace kindling::detail {

/// Its clock starts when it is made, and every second since belongs to one phase.
struct RankTotals {
  std::int64_t generated_bytes = 0;
  std::int64_t written_bytes = 0;
  std::int64_t resumed_bytes = 0;
  std::int64_t read_bytes = 0;
  double creating = 0;
  double metadata = 0;
  double generating = 0;
  double digesting = 0;
  double writing = 0;
  double reading = 0;
  double syncing = 0;
  double closing = 0;
  double waiting = 0;
  /// The seconds that a second thread spent writing or reading. They are no phase, since other work
  /// overlaps them.
  double in_background = 0;
  Stopwatch since_start{};

  /// The seconds so far that belong to no phase yet.
  double rest() const;
  /// Stops the clock, and gives the report the whole communicator's bytes and times. Collective.
  void sum_up(const Communicator& communicator, WriteReport& report);
};

/// Adds the time until the end of the scope to a phase.
class Timed {
 public:
  explicit Timed(double& phase) : phase_(phase) {}
  Timed(const Timed&) = delete;
  Timed& operator=(const Timed&) = delete;
  ~Timed() { phase_ += watch_.seconds(); }

 private:
  double& phase_;
  Stopwatch watch_;
};

}  // namespace kindling::detail

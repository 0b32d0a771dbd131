// How progress, errors and requests to stop pass between the ranks, and to and from the
// application.

#pragma once

#include <array>
#include <exception>

#include "distributed/communicator.hpp"
#include "job/options.hpp"
#include "job/rank_totals.hpp"

namespace kindling::detail {

/// Calls should_stop and progress, either of which may throw on one rank. It holds an exception
/// back, so that all ranks can stop in order before any of them throws.
class Callbacks {
 public:
  explicit Callbacks(const WriteOptions& options) : options_(options) {}

  /// Once it is true it stays so. It also becomes true when either callback has thrown.
  bool should_stop() noexcept;
  void tell_progress(std::int64_t done, std::int64_t total) noexcept;
  bool has_failed() const { return failure_ != nullptr; }

  /// It is collective. A rank whose callback threw throws that again, and the others throw an Error
  /// with the same text.
  void rethrow(const Communicator& communicator) const;

 private:
  const WriteOptions& options_;
  bool stop_was_asked_ = false;
  std::exception_ptr failure_;
};

/// The ranks exchange their status this often.
inline constexpr double status_seconds = 0.2;

/// Lets ranks work at their own pace, and still hear of each other. A rank that stalls delays only
/// the news.
class SharedStatus {
 public:
  /// `total_bytes` is the whole job's work, and `totals` has what this rank has done of it.
  SharedStatus(const Communicator& communicator, Callbacks& callbacks, const RankTotals& totals,
               std::int64_t total_bytes)
      : communicator_(communicator),
        callbacks_(callbacks),
        totals_(totals),
        total_bytes_(total_bytes) {}

  /// Runs `work` on every rank, and returns when all have finished. If it throws on one, the others
  /// are asked to stop, and then all throw. It must not use the communicator.
  void run(FunctionRef<void()> work);
  /// The work calls it between slabs. It never waits.
  bool should_stop();
  bool has_heard_of_failure() const { return heard_[failed] > 0; }

 private:
  enum Count : std::uint8_t { working, stopping, failed, bytes_done };
  void send(bool is_working, bool has_failed);
  bool receive();
  void wait_for_all(bool has_failed);

  const Communicator& communicator_;
  Callbacks& callbacks_;
  const RankTotals& totals_;
  std::int64_t total_bytes_;
  std::array<std::int64_t, 4> summed_{};
  std::array<std::int64_t, 4> heard_{};
  std::optional<NonblockingSum> pending_;
  Stopwatch since_sent_;
};

}  // namespace kindling::detail

// Whether other threads have lately been worth waking.

#pragma once

#include <algorithm>
#include <cstdint>

namespace kindling::detail {

/// On a busy node a parallel region waits for threads that have no core, while the others spin on
/// theirs. So once regions have lost more time than they saved, short work does without for a
/// while, and the threads fall asleep. All times are in seconds.
class ThreadPayoff {
 public:
  bool is_worth_waking(std::int64_t bytes, double now) const {
    constexpr double bytes_a_second = 1e10;
    return now >= rest_ends_ || static_cast<double>(bytes) > 4 * last_loss_ * bytes_a_second;
  }

  /// `loss` is what a region took beyond what one thread would have. A saving is negative.
  void note(double loss, double now) {
    constexpr double most_credit = 0.02;
    constexpr double most_debt = 0.002;
    constexpr double longest_rest = 1;
    credit_ = std::min(credit_ - loss, most_credit);
    if (credit_ >= -most_debt) return;
    rest_ends_ = now + std::min(50 * -credit_, longest_rest);
    last_loss_ = loss;
    credit_ = 0;
  }

 private:
  double credit_ = 0;
  double rest_ends_ = 0;
  double last_loss_ = 0;
};

}  // namespace kindling::detail

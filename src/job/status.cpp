// Guards the application's callbacks, and sums the ranks' status by non-blocking collectives.

#include "job/status.hpp"

#include <thread>

namespace kindling::detail {

bool Callbacks::should_stop() noexcept {
  try {
    stop_was_asked_ =
        stop_was_asked_ || has_failed() || (options_.should_stop && options_.should_stop());
    return stop_was_asked_;
  } catch (...) {
    failure_ = std::current_exception();
    return true;
  }
}

void Callbacks::tell_progress(std::int64_t done, std::int64_t total) noexcept {
  try {
    if (!has_failed() && options_.progress) options_.progress(done, total);
  } catch (...) {
    failure_ = std::current_exception();
  }
}

void Callbacks::rethrow(const Communicator& communicator) const {
  const auto throw_own = [&] {
    if (failure_) std::rethrow_exception(failure_);
  };
  try {
    communicator.throw_on_all_if_any_fails(throw_own);
  } catch (const Error&) {
    throw_own();
    throw;
  }
}

void SharedStatus::send(bool is_working, bool has_failed) {
  summed_ = {is_working, callbacks_.should_stop(), has_failed,
             totals_.generated_bytes + totals_.resumed_bytes};
  pending_.emplace(communicator_, summed_);
  since_sent_.lap();
}

bool SharedStatus::receive() {
  if (!pending_ || !pending_->is_complete()) return false;
  pending_.reset();
  heard_ = summed_;
  callbacks_.tell_progress(heard_[bytes_done], total_bytes_);
  return true;
}

bool SharedStatus::should_stop() {
  receive();
  const bool is_asked = callbacks_.should_stop();
  if (!pending_ && (is_asked || since_sent_.seconds() > status_seconds)) send(true, false);
  return is_asked || heard_[stopping] > 0 || has_heard_of_failure();
}

// Every rank takes part in the same sums, and the last is the first in which none was working.
void SharedStatus::wait_for_all(bool has_failed) {
  do {
    if (!pending_) send(false, has_failed);
    // MPI_Wait would spin, and take a core from the ranks that still work.
    for (int microseconds = 10; !receive(); microseconds = std::min(2 * microseconds, 2000))
      std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
  } while (heard_[working] > 0);
}

void SharedStatus::run(FunctionRef<void()> work) {
  callbacks_.tell_progress(communicator_.reduced(totals_.resumed_bytes, MPI_SUM), total_bytes_);
  communicator_.throw_on_all_if_any_fails([&] {
    try {
      work();
    } catch (const AbandonedCollective&) {
      throw;
    } catch (...) {
      wait_for_all(true);
      throw;
    }
    wait_for_all(false);
  });
}

}  // namespace kindling::detail

// Catches what the application's callbacks throw, and throws it later on every rank.

#include "job/callbacks.hpp"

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

}  // namespace kindling::detail

// Calling the application's should_stop and progress, either of which may throw on one rank.

#pragma once

#include <exception>

#include "distributed/communicator.hpp"
#include "job/options.hpp"

namespace kindling::detail {

/// Holds an exception back, so that all ranks can stop in order before any of them throws.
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

}  // namespace kindling::detail

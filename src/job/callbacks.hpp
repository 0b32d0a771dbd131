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

  /// Once true it stays so. True also once either has thrown.
  bool should_stop() noexcept;
  void tell_progress(std::int64_t done, std::int64_t total) noexcept;
  bool has_failed() const { return failure_ != nullptr; }

  /// Collective. A rank whose callback threw throws that again, and the others an Error of its
  /// text.
  void rethrow(const Team& team) const;

 private:
  const WriteOptions& options_;
  bool stop_was_asked_ = false;
  std::exception_ptr failure_;
};

}  // namespace kindling::detail

// Showing how far a job has come.

#pragma once

#include <cstdint>
#include <optional>

#include "core/system.hpp"

namespace kindling::app {

/// On standard error: a bar on a terminal, and otherwise a line now and then.
class Progress {
 public:
  explicit Progress(bool wanted);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void operator()(std::int64_t done, std::int64_t total);

 private:
  bool wanted_;
  bool on_terminal_;
  bool bar_is_drawn_ = false;
  detail::Stopwatch elapsed_;
  double next_time_;
  /// The bytes done at the last call. A smaller number, or another total, starts the estimate
  /// again.
  std::int64_t done_ = 0;
  std::int64_t total_ = 0;
  std::optional<std::int64_t> done_at_start_;
};

}  // namespace kindling::app

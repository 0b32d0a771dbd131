// Turning the recording of operations off.

#pragma once

namespace kindling {

/// Whether operations on this thread are recorded for backward().
bool is_grad_enabled();

/// Stops recording on this thread while it lives.
class NoGradGuard {
 public:
  NoGradGuard();
  NoGradGuard(const NoGradGuard&) = delete;
  NoGradGuard& operator=(const NoGradGuard&) = delete;
  ~NoGradGuard();

 private:
  bool was_enabled_;
};

}  // namespace kindling

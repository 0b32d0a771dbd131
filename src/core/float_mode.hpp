#pragma once

#if defined(__x86_64__)
#include <xmmintrin.h>
#else
#include <cfenv>
#endif

namespace kindling::detail {

/// Rounds to nearest with gradual underflow and no traps, then restores the caller's mode.
class StandardFloatMode {
 public:
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;

#if defined(__x86_64__)
  // <cfenv> also saves the x87 unit, which costs more than a small tensor does.
  StandardFloatMode() { _mm_setcsr(standard | (saved_ & raised_flags)); }
  ~StandardFloatMode() { _mm_setcsr(saved_); }

 private:
  static constexpr unsigned standard = 0x1f80;
  static constexpr unsigned raised_flags = 0x3f;
  unsigned saved_ = _mm_getcsr();
#else
  StandardFloatMode() {
    std::fegetenv(&saved_);
    std::fesetenv(FE_DFL_ENV);
  }
  ~StandardFloatMode() { std::fesetenv(&saved_); }

 private:
  std::fenv_t saved_{};
#endif
};

}  // namespace kindling::detail

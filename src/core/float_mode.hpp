// Keeping the caller's floating-point mode away from Kindling's arithmetic.

#pragma once

#include <cfenv>
#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

namespace kindling::detail {

/// Rounds to nearest with gradual underflow and no traps, then restores the caller's mode.
class StandardFloatMode {
 public:
  StandardFloatMode(const StandardFloatMode&) = delete;
  StandardFloatMode& operator=(const StandardFloatMode&) = delete;

#if defined(__x86_64__)
  // fegetenv saves all of the x87 unit, which costs more than a small tensor does. Only its
  // rounding matters, since strtod follows that.
  StandardFloatMode() {
    if (!is_unusual()) return;
    std::fesetround(FE_TONEAREST);
    _mm_setcsr(standard | (saved_ & raised_flags));
  }
  ~StandardFloatMode() {
    if (!is_unusual()) return;
    std::fesetround(rounding_);
    _mm_setcsr(saved_);
  }

 private:
  bool is_unusual() const {
    return (saved_ & ~raised_flags) != standard || rounding_ != FE_TONEAREST;
  }

  static constexpr unsigned standard = 0x1f80;
  static constexpr unsigned raised_flags = 0x3f;
  unsigned saved_ = _mm_getcsr();
  int rounding_ = std::fegetround();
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

/// This is quicker than reading the control register, which waits for all earlier arithmetic.
inline bool rounds_to_nearest() {
  static const volatile double opaque_one = 1;
  const double one = opaque_one;
  return one + 0x1p-60 == one - 0x1p-60;
}

/// The compiler may move arithmetic across a change of mode, but not out of a call like this one.
template <class Work>
__attribute__((noinline)) auto call_opaquely(const Work& work) {
  asm volatile("" ::: "memory");
  return work();
}

/// Runs `work` in the standard mode, whichever mode the caller is in.
template <class Work>
auto in_standard_mode(const Work& work) {
  const StandardFloatMode mode;
  return call_opaquely(work);
}

}  // namespace kindling::detail

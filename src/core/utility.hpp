// Small helpers that every layer uses.

#pragma once

#include <algorithm>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <type_traits>
#include <utility>

// These tell a GPU's compiler what to do with the loop that follows. The host's decides for itself.
#if defined(__CUDA_ARCH__) || defined(__HIP_DEVICE_COMPILE__)
#define KINDLING_UNROLLED _Pragma("unroll")
#define KINDLING_NOT_UNROLLED _Pragma("unroll 1")
#else
#define KINDLING_UNROLLED
#define KINDLING_NOT_UNROLLED
#endif

namespace kindling::detail {

constexpr std::int64_t ceil_div(std::int64_t count, std::int64_t divisor) {
  return count / divisor + (count % divisor != 0 ? 1 : 0);
}

/// Where share number `index` begins, if `total` is cut into `shares` nearly equal shares.
constexpr std::int64_t share_start(std::int64_t total, std::int64_t shares, std::int64_t index) {
  return total / shares * index + std::min(index, total % shares);
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t unit) {
  return ceil_div(value, unit) * unit;
}

template <class Signature>
class FunctionRef;

/// A borrowed callable. Unlike std::function it never allocates.
template <class Result, class... Arguments>
class FunctionRef<Result(Arguments...)> {
 public:
  template <class Callable>
  FunctionRef(const Callable& callable)
      : callable_(&callable), call_([](const void* self, Arguments... arguments) -> Result {
          return (*static_cast<const Callable*>(self))(std::forward<Arguments>(arguments)...);
        }) {}

  Result operator()(Arguments... arguments) const {
    return call_(callable_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

/// Its definition is in <nlohmann/json.hpp>, which is slow to compile.
using Json = nlohmann::ordered_json;

}  // namespace kindling::detail

// Converts by steps that have vector instructions, of which only the last may round.

#include "fill/convert.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "backend/vectorised.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {
namespace {

constexpr bool is_half_dtype(DType dtype) { return dtype == float16 || dtype == bfloat16; }
constexpr bool is_real_dtype(DType dtype) {
  return is_half_dtype(dtype) || dtype == float32 || dtype == float64;
}

/// So that a few dozen loops serve all pairs of dtypes. convert() too reaches a half through float.
constexpr DType step_toward(DType to, DType from) {
  if (is_half_dtype(from)) return float32;
  if (from == bool_ || from == uint8 || from == int8 || from == uint16 || from == int16)
    return int32;
  if (from == uint32) return int64;
  if (is_half_dtype(to) && from != float32) return float32;
  return is_real_dtype(from) && !is_real_dtype(to) && to != bool_ ? int32 : to;
}

template <class To, class From>
constexpr bool is_one_step() {
  if constexpr (has_parts<From> || has_parts<To>) {
    return false;
  } else {
    return dtype_of<From> != uint64 && dtype_of<From> != dtype_of<To> &&
           step_toward(dtype_of<To>, dtype_of<From>) == dtype_of<To>;
  }
}

/// Says whether it could: int32 is a step only for reals that fit it.
template <class To, class From>
bool take_step(To* to, const From* from, std::int64_t count) {
  if constexpr (std::is_floating_point_v<From> && std::is_same_v<To, std::int32_t>) {
    int misfits = 0;
    vectorised([=, found = &misfits] {
      int sum = 0;
      for (std::int64_t i = 0; i < count; ++i) sum += std::abs(from[i]) < From{0x1p31} ? 0 : 1;
      *found = sum;
    });
    if (misfits > 0) return false;
    for_each_lane(count, [=](std::int64_t i) { to[i] = static_cast<To>(from[i]); });
  } else {
    // A compiler vectorises no load of a bool.
    using Stored = std::conditional_t<std::is_same_v<From, bool>, std::uint8_t, From>;
    const auto* stored = reinterpret_cast<const Stored*>(from);
    for_each_lane(count, [=](std::int64_t i) { to[i] = convert<To>(stored[i]); });
  }
  return true;
}

bool take_step(DType to_dtype, void* to, DType from_dtype, const void* from, std::int64_t count) {
  return visit_dtype(from_dtype, [&](auto source) {
    return visit_dtype(to_dtype, [&](auto target) {
      using From = decltype(source);
      using To = decltype(target);
      if constexpr (is_one_step<To, From>()) {
        return take_step(static_cast<To*>(to), static_cast<const From*>(from), count);
      } else {
        return false;
      }
    });
  });
}

void convert_one_by_one(DType to_dtype, void* to, DType from_dtype, const void* from,
                        std::int64_t count) {
  visit_dtype(from_dtype, [&](auto source) {
    visit_dtype(to_dtype, [&](auto target) {
      using To = decltype(target);
      for (std::int64_t i = 0; i < count; ++i)
        static_cast<To*>(to)[i] = convert<To>(static_cast<const decltype(source)*>(from)[i]);
    });
  });
}

constexpr std::int64_t converted_at_once = 1024;

void convert_piece(DType to_dtype, void* to, DType from_dtype, const void* from,
                   std::int64_t count) {
  alignas(64) std::int64_t between[2][converted_at_once];
  for (int step = 0; from_dtype != to_dtype; ++step) {
    const DType next = step_toward(to_dtype, from_dtype);
    void* place = next == to_dtype ? to : between[step % 2];
    if (!take_step(next, place, from_dtype, from, count))
      return convert_one_by_one(to_dtype, to, from_dtype, from, count);
    from_dtype = next;
    from = place;
  }
}

}  // namespace

void convert_run(DType to_dtype, void* to, DType from_dtype, const void* from, std::int64_t count) {
  if (to_dtype == from_dtype) {
    std::memcpy(to, from, count * element_size(to_dtype));
  } else if (is_complex(to_dtype) || is_complex(from_dtype)) {
    convert_one_by_one(to_dtype, to, from_dtype, from, count);
  } else {
    for (std::int64_t done = 0; done < count; done += converted_at_once) {
      convert_piece(to_dtype, static_cast<std::byte*>(to) + done * element_size(to_dtype),
                    from_dtype,
                    static_cast<const std::byte*>(from) + done * element_size(from_dtype),
                    std::min(converted_at_once, count - done));
    }
  }
}

}  // namespace kindling::detail

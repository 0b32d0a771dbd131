// What each PTX instruction computes. `mul.wide.u32` is mul_wide<u32>: translate.py knows the
// instructions that are defined here, and no others.

#pragma once

#include "machine.hpp"

#define INLINE inline __attribute__((always_inline))
#define INSTRUCTION                  \
  template <class T, class From = T> \
  INLINE Register

namespace simulated {

using s8 = signed char;
using s16 = short;
using s32 = int;
using s64 = long long;
using f16 = _Float16;
using f32 = float;
using f64 = double;
using pred = bool;
struct bf16 {
  u16 bits;
};

template <class T>
inline constexpr bool is_real = __is_same(T, f16) || __is_same(T, f32) || __is_same(T, f64);
template <class T>
inline constexpr bool is_signed = T(-1) < T(0);
template <class T>
inline constexpr u32 bits_in = 8 * sizeof(T);

/// Untyped, as PTX's registers are: an instruction reads the low bits as its own type.
struct Register {
  u64 bits;

  Register() = default;
  template <class T>
  INLINE Register(T value) {
    if constexpr (is_real<T>) {
      bits = 0;
      __builtin_memcpy(&bits, &value, sizeof value);
    } else {
      bits = static_cast<u64>(value);
    }
  }
  template <class T>
  INLINE operator T() const {
    T value{};
    if constexpr (is_real<T> || __is_same(T, bf16)) {
      __builtin_memcpy(&value, &bits, sizeof value);
    } else {
      value = static_cast<T>(bits);
    }
    return value;
  }
};

// Memory

template <class T>
INLINE T* in_global(u64 address, u64 count) {
  const u64 bytes = count * sizeof(T);
  if (address % bytes != 0) fault("a misaligned address");
  const bool known = address >= recent.begin && address + bytes <= recent.end;
  return reinterpret_cast<T*>(known ? reinterpret_cast<char*>(address & ~device_bit)
                                    : reach(address, bytes));
}
template <class T>
INLINE T* in_shared(u64 address, u64 count) {
  if (u32(address) + count * sizeof(T) > sizeof shared_memory) fault("beyond shared memory");
  return reinterpret_cast<T*>(shared_memory + u32(address));
}
template <class T>
INLINE T* in_local(u64 address, u64 /*count*/) {
  return reinterpret_cast<T*>(address);
}

INLINE u64 shared_origin() { return reinterpret_cast<u64>(shared_memory) | on_chip_bit; }
INLINE bool is_shared(u64 address) { return address - shared_origin() < sizeof shared_memory; }
INSTRUCTION cvta(T a) { return a; }
INSTRUCTION cvta_to(T a) { return a; }
INSTRUCTION cvta_local(T a) { return a | on_chip_bit; }
INSTRUCTION cvta_to_local(T a) { return a & ~on_chip_bit; }
INSTRUCTION cvta_shared(T a) { return a + shared_origin(); }
INSTRUCTION cvta_to_shared(T a) { return a - shared_origin(); }
INSTRUCTION isspacep(u64 a) { return (a & on_chip_bit) == 0; }
INSTRUCTION isspacep_shared(u64 a) { return is_shared(a); }
INSTRUCTION isspacep_local(u64 a) { return (a & on_chip_bit) != 0 && !is_shared(a); }

// What an atomic operation leaves in memory.
INSTRUCTION atom_add(T old, T a) { return T(old + a); }
INSTRUCTION atom_and(T old, T a) { return old & a; }
INSTRUCTION atom_or(T old, T a) { return old | a; }
INSTRUCTION atom_exch(T /*old*/, T a) { return a; }
INSTRUCTION atom_cas(T old, T expected, T a) { return old == expected ? a : old; }
INSTRUCTION atom_inc(T old, T limit) { return old >= limit ? 0 : old + 1; }
INSTRUCTION atom_min(T old, T a) { return a < old ? a : old; }
INSTRUCTION atom_max(T old, T a) { return a > old ? a : old; }

// Arithmetic. Kernels are compiled with -fwrapv.

/// The GPU's float32 arithmetic gives one NaN, whatever it was given.
template <class T>
INLINE Register result(T x) {
  return __is_same(T, f32) && x != x ? Register(0x7fffffff) : Register(x);
}

/// For .ftz.
INLINE Register flushed(Register x) {
  return (x.bits & 0x7f800000) == 0 ? Register(x.bits & 0x80000000) : x;
}

template <class T>
INLINE auto product(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    return u64(s64(a)) * u64(s64(b));
  } else if constexpr (is_signed<T>) {
    return static_cast<__int128>(a) * b;
  } else {
    return static_cast<unsigned __int128>(a) * b;
  }
}

template <class T>
INLINE T fused(T a, T b, T c) {
  return sizeof(T) == 4 ? __builtin_fmaf(a, b, c) : __builtin_fma(a, b, c);
}

enum Rounding : u8 { downward = 1, upward, toward_zero };

template <class T>
INLINE Register fused_toward(Rounding rounding, T a, T b, T c) {
  const u32 before = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(before | rounding << 13);
  const volatile T held = a;
  const volatile T sum = fused<T>(held, b, c);
  __builtin_ia32_ldmxcsr(before);
  return result<T>(sum);
}

INSTRUCTION mov(T a) { return a; }
INSTRUCTION add(T a, T b) { return result<T>(a + b); }
INSTRUCTION sub(T a, T b) { return result<T>(a - b); }
INSTRUCTION mul(T a, T b) { return result<T>(a * b); }
INSTRUCTION div(T a, T b) { return result<T>(is_real<T> || b != 0 ? a / b : T(-1)); }
INSTRUCTION rem(T a, T b) { return b != 0 ? a % b : T(-1); }
INSTRUCTION neg(T a) { return T(-a); }
INSTRUCTION abs(T a) { return a < 0 ? T(-a) : a == 0 ? T(0) : a; }
INSTRUCTION min(T a, T b) {
  return b < a || a != a || (a == b && __builtin_signbit(f64(b))) ? b : a;
}
INSTRUCTION max(T a, T b) {
  return b > a || a != a || (a == b && __builtin_signbit(f64(a))) ? b : a;
}
INSTRUCTION copysign(T sign, T a) { return T(__builtin_copysign(a, sign)); }
INSTRUCTION mul_lo(T a, T b) { return T(product(a, b)); }
INSTRUCTION mul_hi(T a, T b) { return T(product(a, b) >> bits_in<T>); }
INSTRUCTION mul_wide(T a, T b) { return product(a, b); }
INSTRUCTION mad_lo(T a, T b, T c) { return T(product(a, b) + c); }
INSTRUCTION mad_wide(T a, T b, u64 c) { return product(a, b) + c; }
INSTRUCTION fma(T a, T b, T c) { return result(fused(a, b, c)); }
INSTRUCTION fma_rm(T a, T b, T c) { return fused_toward(downward, a, b, c); }
INSTRUCTION fma_rp(T a, T b, T c) { return fused_toward(upward, a, b, c); }
INSTRUCTION fma_rz(T a, T b, T c) { return fused_toward(toward_zero, a, b, c); }
INSTRUCTION add_rz(T a, T b) { return fused_toward<T>(toward_zero, a, 1, b); }
INSTRUCTION sqrt(T a) { return result<T>(__builtin_sqrt(a)); }
INSTRUCTION rcp(T a) { return result<T>(1 / a); }

// These are nearer to the truth than the hardware's are.
INSTRUCTION rcp_approx(T a) { return result<T>(1 / a); }
INSTRUCTION div_approx(T a, T b) { return result<T>(a / b); }
INSTRUCTION rsqrt_approx(T a) { return result<T>(1 / __builtin_sqrt(a)); }
INSTRUCTION sqrt_approx(T a) { return result<T>(__builtin_sqrt(a)); }
INSTRUCTION sin_approx(T a) { return result<T>(__builtin_sin(a)); }
INSTRUCTION cos_approx(T a) { return result<T>(__builtin_cos(a)); }
INSTRUCTION lg2_approx(T a) { return result<T>(__builtin_log2(a)); }
INSTRUCTION ex2_approx(T a) { return result<T>(__builtin_exp2(a)); }

// Bits. The names that C++ reserves end with _.

INSTRUCTION and_(T a, T b) { return a & b; }
INSTRUCTION or_(T a, T b) { return a | b; }
INSTRUCTION xor_(T a, T b) { return a ^ b; }
INSTRUCTION not_(T a) { return __is_same(T, pred) ? u64(!a) : ~u64(a); }
INSTRUCTION lop3(u32 a, u32 b, u32 c, u32 table) {
  u32 bits = 0;
  for (u32 row = 0; row < 8; ++row) {
    if (table >> row & 1) bits |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return bits;
}
INSTRUCTION shl(T a, u32 n) { return n < bits_in<T> ? u64(a) << n : 0; }
INSTRUCTION shr(T a, u32 n) { return n < bits_in<T> ? T(a >> n) : T(a < 0 ? -1 : 0); }
INSTRUCTION shf_l_wrap(u32 low, u32 high, u32 n) { return (u64(high) << 32 | low) << n % 32 >> 32; }
INSTRUCTION shf_r_wrap(u32 low, u32 high, u32 n) { return (u64(high) << 32 | low) >> n % 32; }
INSTRUCTION popc(T a) { return __builtin_popcountll(a); }
INSTRUCTION clz(T a) { return a == 0 ? bits_in<T> : __builtin_clzll(a) + bits_in<T> - 64; }
INSTRUCTION bfind_shiftamt(T a) { return a == 0 ? Register(-1) : clz(a); }
INSTRUCTION bfe(T a, u8 first, u8 count) {
  return T(u64(a) << (bits_in<T> - first - count)) >> (bits_in<T> - count);
}
INSTRUCTION bfi(T field, T a, u8 first, u8 count) {
  const u64 mask = (count < 64 ? (u64{1} << count) - 1 : ~u64{0}) << first;
  return (a & ~mask) | (u64(field) << first & mask);
}
INSTRUCTION brev(T a) {
  u64 reversed = 0;
  for (u32 bit = 0; bit < bits_in<T>; ++bit) reversed = reversed << 1 | (a >> bit & 1);
  return reversed;
}
INSTRUCTION prmt(u32 low, u32 high, u32 choices) {
  u32 chosen = 0;
  for (u32 byte = 0; byte < 4; ++byte) {
    const u32 choice = choices >> 4 * byte;
    const auto value = s8((u64(high) << 32 | low) >> 8 * (choice % 8));
    chosen |= u32(u8((choice & 8) != 0 ? value >> 7 : value)) << 8 * byte;
  }
  return chosen;
}

// Comparisons. Those that end with u hold for NaN too.

INSTRUCTION selp(T yes, T no, pred condition) { return condition ? yes : no; }
INSTRUCTION setp_eq(T a, T b) { return a == b; }
INSTRUCTION setp_ne(T a, T b) { return a < b || a > b; }
INSTRUCTION setp_lt(T a, T b) { return a < b; }
INSTRUCTION setp_le(T a, T b) { return a <= b; }
INSTRUCTION setp_gt(T a, T b) { return a > b; }
INSTRUCTION setp_ge(T a, T b) { return a >= b; }
INSTRUCTION setp_equ(T a, T b) { return !(a < b) && !(a > b); }
INSTRUCTION setp_neu(T a, T b) { return a != b; }
INSTRUCTION setp_ltu(T a, T b) { return !(a >= b); }
INSTRUCTION setp_leu(T a, T b) { return !(a > b); }
INSTRUCTION setp_gtu(T a, T b) { return !(a <= b); }
INSTRUCTION setp_geu(T a, T b) { return !(a < b); }
INSTRUCTION setp_nan(T a, T b) { return a != a || b != b; }
INSTRUCTION setp_num(T a, T b) { return a == a && b == b; }

// Conversions

template <class T>
INLINE Register saturated(f64 whole) {
  if constexpr (is_real<T>) {
    return T(whole);
  } else {
    constexpr auto greatest = T(~u64{0} >> (64 - bits_in<T> + is_signed<T>));
    constexpr auto least = T(is_signed<T> ? -greatest - 1 : 0);
    if (whole != whole) return sizeof(T) == 8 ? u64{1} << 63 : 0;
    return whole <= f64(least) ? least : whole >= f64(greatest) ? greatest : T(whole);
  }
}

INSTRUCTION cvt(From a) {
  if constexpr (__is_same(T, bf16)) {
    const u32 bits = Register(a);
    return a != a ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  } else if constexpr (__is_same(T, f16)) {
    return a != a ? Register(0x7fff) : Register(T(a));
  } else {
    return T(a);
  }
}
INSTRUCTION cvt_rni(From a) { return saturated<T>(__builtin_rint(a)); }
INSTRUCTION cvt_rzi(From a) { return saturated<T>(__builtin_trunc(a)); }
INSTRUCTION cvt_rmi(From a) { return saturated<T>(__builtin_floor(a)); }
INSTRUCTION cvt_rpi(From a) { return saturated<T>(__builtin_ceil(a)); }
INSTRUCTION cvt_sat(From a) { return a > 1 ? T(1) : a > 0 ? T(a) : T(0); }

// Threads that meet. A shuffle also gives, in bit 32, whether its source was in range.

INLINE Register shuffled(u32 value, int source, bool upward_limit, u32 segments, u32 mask) {
  const u32 kept = segments >> 8 & 31;
  const int limit = int((now.laneid & kept) | (segments & 31 & ~kept));
  const bool in_range = upward_limit ? source <= limit : source >= limit;
  return meet_lanes(mask, value)[in_range ? u32(source) : now.laneid] | u64(in_range) << 32;
}

INSTRUCTION shfl_up(u32 a, u32 by, u32 segments, u32 mask) {
  return shuffled(a, int(now.laneid - by % 32), false, segments, mask);
}
INSTRUCTION shfl_down(u32 a, u32 by, u32 segments, u32 mask) {
  return shuffled(a, int(now.laneid + by % 32), true, segments, mask);
}
INSTRUCTION shfl_bfly(u32 a, u32 by, u32 segments, u32 mask) {
  return shuffled(a, int(now.laneid ^ by % 32), true, segments, mask);
}
INSTRUCTION shfl_idx(u32 a, u32 lane, u32 segments, u32 mask) {
  const u32 kept = segments >> 8 & 31;
  return shuffled(a, int((now.laneid & kept) | (lane & 31 & ~kept)), true, segments, mask);
}
INSTRUCTION vote_ballot(pred vote, u32 mask) {
  const u32* votes = meet_lanes(mask, u32(vote));
  u32 ballot = 0;
  for (u32 lane = 0; lane < warp_size; ++lane) ballot |= votes[lane] << lane;
  return ballot;
}
INSTRUCTION activemask(u32 site) { return lanes_at(site); }
INSTRUCTION bar_warp(u32 mask) { return meet_lanes(mask, 0)[0]; }
INSTRUCTION bar(u32 /*barrier*/) { return meet_block(false); }
INSTRUCTION bar_red_or(u32 /*barrier*/, pred vote) { return meet_block(vote) != 0; }

}  // namespace simulated

// A random pool whose states are named by ids. docs/stream.md specifies its values.

#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <kindling/kokkos/kernel_error.hpp>
#include <kindling/random/detail/draws.hpp>
#include <kindling/random/generator.hpp>

namespace kindling {

/// The values of one id, with the interface of Kokkos::Random_XorShift64. Ranges leave out their
/// end, though rounding can give that of a real one.
class KeyedGenerator {
 public:
  static constexpr std::uint32_t MAX_URAND = UINT32_MAX;
  static constexpr std::uint64_t MAX_URAND64 = UINT64_MAX;
  static constexpr std::int32_t MAX_RAND = INT32_MAX;
  static constexpr std::int64_t MAX_RAND64 = INT64_MAX;

  /// For the library's own use.
  KOKKOS_INLINE_FUNCTION KeyedGenerator(detail::Key pool, std::uint64_t id)
      : key_(detail::scalar::key_of_id(pool, id)) {}

  /// 64 random bits.
  KOKKOS_INLINE_FUNCTION std::uint64_t urand64() {
    return detail::scalar::lane_state(key_, words_++);
  }
  KOKKOS_INLINE_FUNCTION std::uint64_t urand64(std::uint64_t range) {
    std::uint64_t words[2];
    for (std::uint64_t& word : words) word = urand64();
    std::uint64_t value = 0;
    detail::scalar::WideInteger{{}, 0, range}(words, &value);
    return value;
  }
  KOKKOS_INLINE_FUNCTION std::uint64_t urand64(std::uint64_t start, std::uint64_t end) {
    return start + urand64(end - start);
  }

  /// 32 random bits.
  KOKKOS_INLINE_FUNCTION std::uint32_t urand() {
    return static_cast<std::uint32_t>(urand64() >> 32);
  }
  KOKKOS_INLINE_FUNCTION std::uint32_t urand(std::uint32_t range) {
    return static_cast<std::uint32_t>(detail::scalar::high_product(urand64(), range));
  }
  KOKKOS_INLINE_FUNCTION std::uint32_t urand(std::uint32_t start, std::uint32_t end) {
    return start + urand(end - start);
  }

  /// 31 random bits.
  KOKKOS_INLINE_FUNCTION int rand() { return static_cast<int>(urand64() >> 33); }
  KOKKOS_INLINE_FUNCTION int rand(int range) { return rand(0, range); }
  KOKKOS_INLINE_FUNCTION int rand(int start, int end) {
    return static_cast<int>(
        urand(static_cast<std::uint32_t>(start), static_cast<std::uint32_t>(end)));
  }

  /// 63 random bits.
  KOKKOS_INLINE_FUNCTION std::int64_t rand64() { return static_cast<std::int64_t>(urand64() >> 1); }
  KOKKOS_INLINE_FUNCTION std::int64_t rand64(std::int64_t range) { return rand64(0, range); }
  KOKKOS_INLINE_FUNCTION std::int64_t rand64(std::int64_t start, std::int64_t end) {
    return static_cast<std::int64_t>(
        urand64(static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(end)));
  }

  /// In [0, 1).
  KOKKOS_INLINE_FUNCTION float frand() { return static_cast<float>(urand() >> 8) * 0x1p-24F; }
  KOKKOS_INLINE_FUNCTION float frand(float range) { return frand(0, range); }
  KOKKOS_INLINE_FUNCTION float frand(float start, float end) {
    return detail::exact::between(frand(), start, end);
  }

  /// In [0, 1).
  KOKKOS_INLINE_FUNCTION double drand() { return detail::scalar::unit_from_zero(urand64()); }
  KOKKOS_INLINE_FUNCTION double drand(double range) { return drand(0, range); }
  KOKKOS_INLINE_FUNCTION double drand(double start, double end) {
    return detail::exact::between(drand(), start, end);
  }

  /// A standard normal. They are made in pairs, and the second is kept for the next call.
  KOKKOS_INLINE_FUNCTION double normal() {
    has_spare_ = !has_spare_;
    if (!has_spare_) return spare_;
    const std::uint64_t first_word = urand64();
    const detail::NormalPair pair = detail::exact::normal_pair(first_word, urand64());
    spare_ = pair.second;
    return pair.first;
  }
  KOKKOS_INLINE_FUNCTION double normal(double mean, double std_dev = 1.0) {
    return detail::exact::scaled(normal(), std_dev, mean);
  }

 private:
  detail::Key key_;
  std::uint64_t words_ = 0;
  double spare_ = 0;
  bool has_spare_ = false;
};

/// Stands in for Kokkos::Random_XorShift64_Pool, on any device. It stores nothing, so an id always
/// gives the same values: make a new pool for each kernel or step. It is trivially copyable.
class KeyedPool {
 public:
  using generator_type = KeyedGenerator;

  /// Without a key, to be assigned to. It cannot be drawn from.
  KeyedPool() = default;
  /// Moves the generator on, as any random call does. Its engine must be xorshift64.
  explicit KeyedPool(const Generator& generator)
      : key_(detail::key_for_pool(generator)), has_key_(true) {}
  /// The first call on Generator(seed).
  explicit KeyedPool(std::uint64_t seed) : KeyedPool(Generator(seed)) {}

  /// Any 64 bits are an id.
  template <std::integral Id>
  KOKKOS_INLINE_FUNCTION KeyedGenerator get_state(Id id) const {
    if (!has_key_) detail::fail_in_kernel("KeyedPool: it was constructed without a generator");
    return {key_, static_cast<std::uint64_t>(id)};
  }
  /// Without an id, the values would follow the thread schedule.
  KeyedGenerator get_state() const = delete;
  /// Does nothing: there is no lock.
  KOKKOS_INLINE_FUNCTION void free_state(const KeyedGenerator& /*state*/) const {}

 private:
  detail::Key key_;
  bool has_key_ = false;
};

}  // namespace kindling

// Random values by id, inside an application's own kernels.

#pragma once

#if __cplusplus < 202002L
#error "Kindling needs C++20: compile with -std=c++20, or link its CMake target"
#else

#include <Kokkos_Core.hpp>
#include <concepts>
#include <kindling/factories/recipe.hpp>
#include <kindling/kokkos.hpp>
#include <kindling/random/detail/draws.hpp>
#include <kindling/random/generator.hpp>

namespace kindling {
namespace detail {

/// Throws on the host. A GPU cannot, so there it aborts.
KOKKOS_INLINE_FUNCTION void fail_in_kernel(const char* message) {
  KOKKOS_IF_ON_HOST((throw_error(message);))
  KOKKOS_IF_ON_DEVICE((Kokkos::abort(message);))
}

}  // namespace detail

/// Gives any element of a recipe in any kernel, on the host or a GPU. It is trivially copyable.
/// T is the C++ type of the recipe's dtype.
template <class T>
class Sampler {
 public:
  /// Without a recipe, to be assigned to. It cannot be drawn from.
  Sampler() = default;

  /// Of a normal, uniform, integer or Bernoulli recipe of the engine xorshift64, with at most 8
  /// dimensions. Any other is refused.
  explicit Sampler(const Recipe& recipe)
      : draws_(detail::draws_of(recipe, dtype_of<T>, most_dimensions)),
        rank_(recipe.sizes().size()) {
    for (std::size_t d = 0; d < rank_; ++d) sizes_[d] = recipe.sizes()[d];
  }

  /// The element at one index for each dimension. Any other number of them is an error, and
  /// Kokkos' bounds checking covers their range.
  template <std::integral... Indices>
  KOKKOS_INLINE_FUNCTION T operator()(Indices... indices) const {
    static_assert(sizeof...(Indices) <= most_dimensions, "kindling::Sampler: too many indices");
    std::uint64_t number = 0;
    [[maybe_unused]] std::size_t d = 0;
    if (sizeof...(Indices) != rank_) {
      detail::fail_in_kernel(rank_ == no_recipe
                                 ? "Sampler: it was constructed without a recipe"
                                 : "Sampler: expected one index for each dimension of the recipe");
    }
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
    if (!(true && ... && (static_cast<std::uint64_t>(indices) < sizes_[d++])))
      Kokkos::abort("kindling::Sampler: an index is out of range");
    d = 0;
#endif
    ((number = number * sizes_[d++] + static_cast<std::uint64_t>(indices)), ...);
    if constexpr (detail::ComplexNumber<T>) {
      using Part = typename T::value_type;
      return {real_at<Part>(2 * number), real_at<Part>(2 * number + 1)};
    } else if constexpr (std::integral<T>) {
      return static_cast<T>(detail::integer_at(draws_, number));
    } else {
      return real_at<std::conditional_t<std::same_as<T, double>, double, float>>(number);
    }
  }

 private:
  static constexpr std::size_t most_dimensions = 8;
  static constexpr std::size_t no_recipe = SIZE_MAX;

  template <class Real>
  KOKKOS_INLINE_FUNCTION Real real_at(std::uint64_t number) const {
    if (!draws_.is_real()) return static_cast<Real>(detail::integer_at(draws_, number));
    if constexpr (std::same_as<Real, double>) {
      return detail::exact::double_at(draws_, number);
    } else {
      return detail::exact::float_at(draws_, number);
    }
  }

  detail::Draws draws_{};
  std::size_t rank_ = no_recipe;
  std::uint64_t sizes_[most_dimensions] = {};
};

namespace detail {

template <class Ids>
struct AbortOnStrayId {
  Ids ids;
  std::uint64_t rows;
  KOKKOS_FUNCTION void operator()(std::size_t p) const {
    if (static_cast<std::uint64_t>(ids(p)) >= rows)
      Kokkos::abort("kindling::fill_rows: an id is out of range");
  }
};

}  // namespace detail

/// view(p, ...) = recipe(ids(p), ...), on `exec`: no allocation, message or fence. The ids may come
/// in any order, and repeat. One that is out of range throws on the host. On a GPU it leaves its
/// row unspecified, or aborts under Kokkos' bounds checking.
template <class Exec, class View, class Ids>
  requires Kokkos::is_execution_space_v<Exec> && Kokkos::is_view_v<View> && Kokkos::is_view_v<Ids>
void fill_rows(const Exec& exec, const View& view, const Recipe& recipe, const Ids& ids) {
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible &&
                    Kokkos::SpaceAccessibility<Exec, typename Ids::memory_space>::accessible,
                "kindling::fill_rows: the execution space cannot reach a View's memory");
  static_assert(!std::is_const_v<typename View::value_type>,
                "kindling::fill_rows: the View is const");
  static_assert(Ids::rank() == 1 && is_integer(dtype_of<typename Ids::value_type>),
                "kindling::fill_rows: expected ids in a View of integers with one dimension");
  detail::fill_memory_rows("fill_rows", detail::exec_space_of(exec), detail::memory_of(view),
                           recipe, detail::memory_of(ids));
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
  if constexpr (detail::is_gpu_space<Exec>) {
    const auto rows = static_cast<std::uint64_t>(recipe.sizes()[0]);
    Kokkos::parallel_for("kindling::fill_rows::check",
                         Kokkos::RangePolicy<Exec>(exec, 0, ids.extent(0)),
                         detail::AbortOnStrayId<Ids>{ids, rows});
  }
#endif
}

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

#endif

// A recipe's elements, one at a time.

#pragma once

#include <Kokkos_Core.hpp>
#include <concepts>
#include <kindling/kokkos/kernel_error.hpp>
#include <kindling/random/detail/draws.hpp>
#include <kindling/recipe/recipe.hpp>

namespace kindling {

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

}  // namespace kindling

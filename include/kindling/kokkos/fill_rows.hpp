// Rows of a recipe, by id, into a View.

#pragma once

#include <kindling/kokkos.hpp>

namespace kindling {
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
  detail::fill_memory_rows("fill_rows", detail::executor_of(exec), detail::memory_of(view), recipe,
                           detail::memory_of(ids));
#ifdef KOKKOS_ENABLE_DEBUG_BOUNDS_CHECK
  if constexpr (detail::is_gpu_space<Exec>) {
    const auto rows = static_cast<std::uint64_t>(recipe.sizes()[0]);
    Kokkos::parallel_for("kindling::fill_rows::check",
                         Kokkos::RangePolicy<Exec>(exec, 0, ids.extent(0)),
                         detail::AbortOnStrayId<Ids>{ids, rows});
  }
#endif
}

}  // namespace kindling

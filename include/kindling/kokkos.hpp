// Kindling on an application's own Views, execution space instances and random pools.

#pragma once

#if __cplusplus < 202002L
#error "Kindling needs C++20: compile with -std=c++20, or link its CMake target"
#else

#include <Kokkos_Core.hpp>
#include <kindling/core/tensor.hpp>
#include <kindling/kindling.hpp>
#include <kindling/random/pool_supply.hpp>
#include <string>
#include <utility>

namespace kindling {
namespace detail {

template <class View>
Memory memory_of(const View& view) {
  using Element = typename View::non_const_value_type;
  Memory memory{const_cast<Element*>(view.data()), dtype_of<Element>, {}, {}};
  if constexpr (View::rank() > 0) {
    for (unsigned d = 0; d < View::rank(); ++d) {
      memory.sizes.push_back(static_cast<std::int64_t>(view.extent(d)));
      memory.strides.push_back(static_cast<std::int64_t>(view.stride(d)));
    }
  }
  return memory;
}

template <class Exec>
ExecSpace exec_space_of(const Exec& exec) {
  if constexpr (std::is_same_v<Exec, Kokkos::DefaultHostExecutionSpace>) {
    return {ExecSpace::Kind::host, &exec};
  } else if constexpr (is_gpu_space<Exec>) {
    return {ExecSpace::Kind::gpu, &exec};
  } else {
    return {ExecSpace::Kind::calling_thread};
  }
}

template <class Space, class... Spaces>
inline constexpr bool is_one_of = std::disjunction_v<std::is_same<Space, Spaces>...>;

/// Managed and pinned memory. On an APU the GPU's own space is such too, and needs no check.
template <class Space>
inline constexpr bool is_shared_space =
    is_one_of<Space, Kokkos::SharedSpace, Kokkos::SharedHostPinnedSpace> &&
    !is_one_of<Space, Kokkos::HostSpace, Kokkos::DefaultExecutionSpace::memory_space>;

template <class Space>
Device device_of_space() {
  return is_gpu_space<Space> ? available_devices().back() : Device();
}

}  // namespace detail

/// An unmanaged View of the tensor's memory, valid while the tensor lives and is not resized.
/// It is LayoutStride and in the default memory space, unless Properties name others that fit:
/// as_view<float**>(t), as_view<float**, Kokkos::LayoutRight, Kokkos::HostSpace>(t).
template <class Data, class... Properties>
auto as_view(const Tensor& tensor) {
  using Asked = Kokkos::View<Data, Properties...>;
  constexpr bool names_layout = (Kokkos::is_array_layout<Properties>::value || ...);
  using ViewLayout =
      std::conditional_t<names_layout, typename Asked::array_layout, Kokkos::LayoutStride>;
  using View = Kokkos::View<Data, ViewLayout, typename Asked::device_type,
                            Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
  detail::require_viewable(tensor, dtype_of<typename View::value_type>, View::rank(),
                           detail::device_of_space<View>());
  using Space = typename View::memory_space;
  if constexpr (detail::is_shared_space<Space>) detail::require_shared(tensor, Space::name());

  ViewLayout layout;
  for (std::size_t d = 0; d < tensor.sizes().size(); ++d) {
    const auto size = static_cast<std::size_t>(tensor.sizes()[d]);
    if (d + 1 > View::rank_dynamic() && size != View::static_extent(d)) {
      throw Error("as_view: the View's type fixes extent " + std::to_string(d) + " at " +
                  std::to_string(View::static_extent(d)) + ", got " + std::to_string(size));
    }
    layout.dimension[d] = size;
    if constexpr (std::is_same_v<ViewLayout, Kokkos::LayoutStride>)
      layout.stride[d] = tensor.strides()[d];
  }
  View view(static_cast<typename View::pointer_type>(tensor.data_ptr()), layout);
  detail::require_same_elements(tensor, detail::memory_of(view));
  return view;
}

/// A tensor over the View's memory, of any layout. It keeps a managed View alive.
template <class View>
  requires Kokkos::is_view_v<View>
Tensor from_view(const View& view) {
  // Freeing a View after finalize would abort.
  std::shared_ptr<void> owner(new View(view), [](View* kept) {
    if (!Kokkos::is_finalized()) delete kept;
  });
  using Space = typename View::memory_space;
  constexpr bool pinned = !std::is_same_v<Space, Kokkos::HostSpace> &&
                          std::is_same_v<Space, Kokkos::SharedHostPinnedSpace>;
  return detail::borrow(detail::memory_of(view), detail::device_of_space<Space>(), std::move(owner),
                        pinned);
}

namespace detail {

template <class View>
struct NeedsKindlingKokkosHpp {
  static Tensor settled(const View& view) {
    Kokkos::fence("kindling::TensorOrView");
    return from_view(view);
  }
};

}  // namespace detail

/// Fills the View with a box of the recipe, on `exec`: no allocation, message or global fence.
/// A box without an extent takes the View's.
template <class Exec, class View>
  requires Kokkos::is_execution_space_v<Exec> && Kokkos::is_view_v<View>
void fill(const Exec& exec, const View& view, const Recipe& recipe, Box box) {
  static_assert(Kokkos::SpaceAccessibility<Exec, typename View::memory_space>::accessible,
                "kindling::fill: the execution space cannot reach the View's memory");
  static_assert(!std::is_const_v<typename View::value_type>, "kindling::fill: the View is const");
  const detail::Memory memory = detail::memory_of(view);
  if (box.extent.empty()) box.extent = memory.sizes;
  detail::fill_memory("fill", detail::exec_space_of(exec), memory, recipe, box);
}

/// Fills a View of the recipe's shape with all of it.
template <class Exec, class View>
  requires Kokkos::is_execution_space_v<Exec> && Kokkos::is_view_v<View>
void fill(const Exec& exec, const View& view, const Recipe& recipe) {
  kindling::fill(exec, view, recipe, {.extent = recipe.sizes()});
}

/// A generator that draws from the application's Random_XorShift64_Pool or 1024_Pool and moves it
/// on.
template <class Pool>
Generator generator_from_pool(const Pool& pool) {
  return Generator(detail::word_source_of(pool));
}

}  // namespace kindling

#endif

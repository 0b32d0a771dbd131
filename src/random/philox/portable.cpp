// The Kokkos kernels of philox: a thread for each block in dense memory, or else for each element.

#include "loops/elements.hpp"
#include "random/kernel_parts.hpp"
#include "random/philox/kernels.hpp"

namespace kindling::detail {
namespace scalar {

#define KINDLING_LANE_FUNCTION KOKKOS_FORCEINLINE_FUNCTION
#include "random/philox/methods.inc"
#undef KINDLING_LANE_FUNCTION

}  // namespace scalar

namespace {

template <class Method>
struct PhiloxElement {
  Method method;
  Locator origin_of;

  KOKKOS_FUNCTION typename Method::Result operator()(std::int64_t number) const {
    const PhiloxCall& call = origin_of.call();
    const Origin origin = origin_of(number);
    std::uint64_t words[2];
    scalar::philox_block(call.seed, origin.block, origin.thread, words);
    if (origin.value >= Method::values) words[0] = words[1];
    typename Method::Value values[Method::values];
    scalar::take_turn(method, words, values);
    const auto result =
        method.finish(origin.value % Method::values == 0 ? values[0] : values[Method::values - 1]);
    if constexpr (requires { method.scaling; }) {
      if (call.distribution.needs_finishing())
        return scalar::finished(call.distribution, call.redraw_key, number, result);
    }
    return result;
  }
};

/// As in PyTorch, neighbouring threads store neighbouring elements. Places count from the first
/// element of `first_block`, and `count` of them from `begin` on are wanted. They fit in 32 bits,
/// because PyTorch's launches do.
template <class Method, class Store>
struct PhiloxBlockKernel {
  static constexpr int items_per_thread = 1;
  static constexpr int blocks_per_item = 4;

  Method method;
  std::uint64_t seed;
  std::uint64_t first_block;
  std::uint32_t threads;
  Divisor by_threads;
  std::uint32_t begin;
  std::uint32_t count;
  Store store;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    constexpr int turns = 2 / Method::words;
    const auto group = static_cast<std::uint32_t>(by_threads.quotient(item));
    const std::uint32_t thread = static_cast<std::uint32_t>(item) - group * threads;
    std::uint32_t block = group * blocks_per_item;
    // Before `begin`, this wraps around to a number that is larger than any count.
    std::uint32_t index = block * threads * turns * Method::values + thread - begin;
    KINDLING_NOT_UNROLLED
    do {
      std::uint64_t words[2];
      scalar::philox_block(seed, first_block + block, thread, words);
      KINDLING_UNROLLED
      for (int turn = 0; turn < turns; ++turn) {
        typename Method::Value values[Method::values];
        scalar::take_turn(method, words + turn, values);
        for (int v = 0; v < Method::values; ++v, index += threads) {
          if (index < count) put(index, method.finish(values[v]));
        }
      }
    } while (++block % blocks_per_item != 0 && index < count);
  }

  template <class Result>
  KOKKOS_FORCEINLINE_FUNCTION void put(std::int64_t index, Result result) const {
    if constexpr (requires { method.chance; }) {
      store.out.store(index, result != 0);
    } else {
      store(index, result);
    }
  }
};

template <class Method, class Store>
void draw_blocks(const Method& method, const PhiloxCall& call, ExecSpace exec_space,
                 const Launch& part, std::int64_t place, std::int64_t count, const Store& store) {
  using Kernel = PhiloxBlockKernel<Method, Store>;
  const std::int64_t per_block = part.threads * call.values_per_block();
  const std::int64_t begin = place % per_block;
  const std::int64_t groups = ceil_div(begin + count, per_block * Kernel::blocks_per_item);
  parallel_for({call.distribution.name(), "philox_blocks"},
               {exec_space, groups * part.threads, 16 * count},
               Kernel{method, call.seed, part.first_block + place / per_block,
                      static_cast<std::uint32_t>(part.threads), Divisor(part.threads),
                      static_cast<std::uint32_t>(begin), static_cast<std::uint32_t>(count), store});
}

template <class Method>
void draw_dense_run(const Method& method, const PhiloxCall& call, const BoxLoops& to) {
  const std::int64_t count = to.nest.count();
  for (std::int64_t done = 0, piece = 0; done < count; done += piece) {
    const Launch part = call.launch_of(to.first + done);
    const std::int64_t place = to.first + done - part.first;
    piece = std::min(count - done, part.size - place);
    const DTypeView out = reals_of(to, done);
    if constexpr (std::is_same_v<Method, scalar::CardNormal32>) {
      if (out.dtype() == float32) {
        draw_blocks(method, call, to.exec_space, part, place, piece,
                    StoreAs<float>{out.as<float>()});
        continue;
      }
    }
    draw_blocks(method, call, to.exec_space, part, place, piece, StoreInDType{out});
  }
}

}  // namespace

void draw_philox_portably(const PhiloxCall& call, const CardBounds& bounds, const Destination& to) {
  const BoxLoops box_loops = loops_over(to, Numbering::memory_order);
  const auto axis = box_loops.nest.axes[0];
  const bool shares_blocks = box_loops.nest.rank == 1 && axis.stride[0] == 1 &&
                             axis.stride[1] == 1 && axis.size > call.card_threads &&
                             !call.distribution.needs_finishing() &&
                             !call.distribution.against_chances;
  scalar::visit_method(call, bounds, [&]<class Method>(const Method& method) {
    if (shares_blocks) return draw_dense_run(method, call, box_loops);
    fill_from_number({call.distribution.name(), "philox_elements"},
                     PhiloxElement<Method>{method, {call, box_loops.first}}, to,
                     Numbering::memory_order);
  });
}

void draw_philox_portably(const PhiloxCall& call, const CardBounds& bounds,
                          const RowDestination& to) {
  scalar::visit_method(call, bounds, [&]<class Method>(const Method& method) {
    fill_from_number({call.distribution.name(), "philox_rows"},
                     PhiloxElement<Method>{method, {call, 0}}, to, Numbering::memory_order);
  });
}

}  // namespace kindling::detail

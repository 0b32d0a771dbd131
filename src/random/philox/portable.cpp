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
/// element of `first_block`, and those in [begin, end) are wanted.
template <class Method>
struct PhiloxBlockKernel {
  Method method;
  std::uint64_t seed;
  std::uint64_t first_block;
  std::int64_t threads;
  Divisor by_threads;
  std::int64_t begin;
  std::int64_t end;
  StoreInDType store;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    constexpr int turns = 2 / Method::words;
    const auto block = static_cast<std::int64_t>(by_threads.quotient(item));
    const std::int64_t thread = item - block * threads;
    std::int64_t place = block * threads * turns * Method::values + thread;
    std::uint64_t words[2];
    scalar::philox_block(seed, first_block + block, thread, words);
    KINDLING_UNROLLED
    for (int turn = 0; turn < turns; ++turn) {
      typename Method::Value values[Method::values];
      scalar::take_turn(method, words + turn, values);
      for (int v = 0; v < Method::values; ++v, place += threads) {
        if (place >= begin && place < end) put(place - begin, method.finish(values[v]));
      }
    }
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

template <class Method>
void draw_dense_run(const Method& method, const PhiloxCall& call, const BoxLoops& to) {
  const std::int64_t count = to.nest.count();
  for (std::int64_t done = 0, piece = 0; done < count; done += piece) {
    const Launch part = call.launch_of(to.first + done);
    const std::int64_t place = to.first + done - part.first;
    const std::int64_t per_block = part.threads * call.values_per_block();
    const std::int64_t begin = place % per_block;
    piece = std::min(count - done, part.size - place);
    parallel_for({call.distribution.name(), "philox_blocks"},
                 {to.exec_space, ceil_div(begin + piece, per_block) * part.threads, 16 * piece},
                 PhiloxBlockKernel<Method>{method,
                                           call.seed,
                                           part.first_block + place / per_block,
                                           part.threads,
                                           Divisor(part.threads),
                                           begin,
                                           begin + piece,
                                           {reals_of(to, done)}});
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

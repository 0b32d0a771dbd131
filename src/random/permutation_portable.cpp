// The Kokkos kernels for permutations.

#include "fill/from_number.hpp"
#include "random/permutation.hpp"
#include "random/transforms/scalar.hpp"

namespace kindling::detail {
namespace {

struct PermutedNumber {
  Feistel network;
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t number) const {
    return static_cast<std::int64_t>(
        scalar::walk_into_range(network, scalar::feistel(network, number)));
  }
};

/// Follows one place back through the swaps of a shuffle, which needs no memory.
struct ShuffledNumber {
  Key key;
  std::int64_t size;
  KOKKOS_FUNCTION std::int64_t operator()(std::int64_t place) const {
    for (std::int64_t i = size - 1;; --i) {
      const auto other =
          static_cast<std::int64_t>(scalar::scaled_word(scalar::lane_state(key, i), i));
      if (place == other) return i;
      if (place == i) place = other;
    }
  }
};

}  // namespace

void permute_portably(const Feistel& network, const RowDestination& to) {
  fill_from_number(PermutedNumber{network}, to);
}

void shuffle_portably(Key key, const RowDestination& to) {
  fill_from_number(ShuffledNumber{key, to.whole.sizes[0]}, to);
}

void permute_portably(const Feistel& network, const Destination& to) {
  fill_from_number(PermutedNumber{network}, traverse(to));
}

}  // namespace kindling::detail

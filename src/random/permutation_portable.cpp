// The Kokkos kernel for large permutations.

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

}  // namespace

void permute_portably(const Feistel& network, const Destination& to) {
  fill_from_number(PermutedNumber{network}, traverse(to));
}

}  // namespace kindling::detail

// Chooses how a keyed order is made: by a shuffle, or by a Feistel network in one of two kernels.

#include "random/permutation.hpp"

#include "backend/simd.hpp"
#include "fill/convert.hpp"
#include "fill/runs.hpp"
#include "random/permutation_host.hpp"
#include "random/transforms/scalar.hpp"

namespace kindling::detail {
namespace {

/// Up to this size the order is an exact Fisher-Yates shuffle.
constexpr std::int64_t most_shuffled = 4096;

void shuffle(Key key, std::int64_t size, std::int64_t* order) {
  for (std::int64_t i = 0; i < size; ++i) {
    order[i] = i;
    std::swap(order[i], order[scalar::scaled_word(scalar::lane_state(key, i), i)]);
  }
}

void fill_from_shuffle(Key key, const Destination& to) {
  std::int64_t order[most_shuffled];
  shuffle(key, to.whole.sizes[0], order);
  fill_from_order(order, to);
}

void permute_in_runs(const Feistel& network, const Destination& to) {
  const DType dtype = to.whole.dtype;
  fill_from_runs(
      traverse(to), RunOrder::any, [&](std::int64_t first, std::int64_t count, void* out, Stores) {
        std::int64_t values[1024];
        for (std::int64_t done = 0; done < count; done += std::ssize(values)) {
          const std::int64_t piece = std::min<std::int64_t>(std::ssize(values), count - done);
          permute_run(network, first + done, piece, values);
          convert_run(dtype, static_cast<std::byte*>(out) + done * element_size(dtype), int64,
                      values, piece);
        }
      });
}

}  // namespace

void fill_from_order(const std::int64_t* order, const Destination& to) {
  fill_from_runs(traverse(to), RunOrder::any,
                 [&](std::int64_t first, std::int64_t count, void* out, Stores) {
                   convert_run(to.whole.dtype, out, int64, order + first, count);
                 });
}

void fill_permutation(Key key, const Destination& to) {
  const std::int64_t size = to.whole.sizes[0];
  if (size <= most_shuffled) {
    fill_on_host(to, [&](const Destination& on_host) { fill_from_shuffle(key, on_host); });
  } else if (to.on_gpu() || portable_kernel_selected()) {
    permute_portably(keyed_feistel(size, key), to);
  } else {
    permute_in_runs(keyed_feistel(size, key), to);
  }
}

void fill_permutation(Key key, const RowDestination& to) {
  const std::int64_t size = to.whole.sizes[0];
  if (size > most_shuffled) return permute_portably(keyed_feistel(size, key), to);
  if (to.on_gpu() || portable_kernel_selected()) return shuffle_portably(key, to);
  std::int64_t order[most_shuffled];
  shuffle(key, size, order);
  for (std::int64_t p = 0; p < to.count(); ++p)
    store_as(to.whole.dtype, to.memory.data, p * to.memory.strides[0], order[to.ids[p]]);
}

}  // namespace kindling::detail

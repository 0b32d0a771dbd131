// Shuffles as PyTorch does.

#include "random/mt19937/torch_order.hpp"

#include <numeric>
#include <utility>

#include "base/fail.hpp"
#include "base/system_memory.hpp"
#include "random/mt19937/words.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t least_inside_out_shuffle = 214748364;

std::vector<std::int64_t> torch_randperm(std::uint64_t seed, std::uint64_t word,
                                         std::int64_t size) {
  std::vector<std::int64_t> order;
  try {
    order.resize(size);
  } catch (const std::bad_alloc&) {
    fail<SystemError>("randperm", "cannot allocate the order of ", size, " elements for mt19937");
  }
  constexpr std::int64_t swaps_at_once = mt_most_words / 2;
  std::iota(order.begin(), order.end(), 0);
  const bool inside_out = size >= least_inside_out_shuffle;
  const std::int64_t swaps = inside_out ? size : size - 1;
  const std::int64_t each = inside_out ? 2 : 1;
  for (std::int64_t first = 0; first < swaps; first += swaps_at_once) {
    const std::int64_t count = std::min(swaps_at_once, swaps - first);
    const MtWords words(seed, word + each * first, each * count);
    for (std::int64_t k = 0, i = first; k < count; ++k, ++i) {
      const std::uint64_t other = inside_out
                                      ? words.wide(k) % (i + 1)
                                      : i + words.data()[k] % static_cast<std::uint32_t>(size - i);
      std::swap(order[i], order[other]);
    }
  }
  return order;
}

}  // namespace

std::uint64_t words_to_shuffle(std::int64_t size) {
  const auto count = static_cast<std::uint64_t>(size);
  return size < least_inside_out_shuffle ? count - (size > 0 ? 1 : 0) : 2 * count;
}

void require_order_fits(std::int64_t size) {
  if (size < 1 << 20) return;  // asking the system would cost more than the shuffle
  const std::int64_t available = available_host_memory();
  if (size > available / 8) {
    fail("randperm", "with mt19937 each process holds the whole order, 8 bytes for each of ", size,
         " elements, and only ", available,
         " bytes are available; the engine xorshift64 needs none");
  }
}

TorchOrder::Values TorchOrder::lend(std::uint64_t seed, std::uint64_t word, std::int64_t size,
                                    std::int64_t count) {
  const std::lock_guard lock(mutex_);
  if (!values_) {
    values_ = std::make_shared<const std::vector<std::int64_t>>(torch_randperm(seed, word, size));
    lent_ = 0;
  }
  lent_ += count;
  return lent_ < size ? values_ : std::exchange(values_, nullptr);
}

void TorchOrder::release() {
  const std::lock_guard lock(mutex_);
  values_.reset();
}

}  // namespace kindling::detail

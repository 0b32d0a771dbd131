// PyTorch's randperm, which shuffles in place and so needs the whole order in memory.

#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

namespace kindling::detail {

std::uint64_t words_to_shuffle(std::int64_t size);
/// Throws unless one process could hold the order.
void require_order_fits(std::int64_t size);

/// The order of one call, kept from one of its boxes to the next.
class TorchOrder {
 public:
  using Values = std::shared_ptr<const std::vector<std::int64_t>>;

  /// For a box of `count` elements. Once the boxes add up to the whole, it is kept no longer.
  Values lend(std::uint64_t seed, std::uint64_t word, std::int64_t size, std::int64_t count);
  void release();

 private:
  std::mutex mutex_;
  Values values_;
  std::int64_t lent_ = 0;
};

}  // namespace kindling::detail

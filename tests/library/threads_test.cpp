// How threads share work, and what memory they are given.

#include <atomic>
#include <thread>

#include "backend/piece_ranges.hpp"
#include "backend/thread_payoff.hpp"
#include "backend/writing.hpp"
#include "base/system_memory.hpp"
#include "support.hpp"

namespace {

using kd::detail::Sharing;
using kd::detail::Stores;
using kd::detail::Writing;

TEST(Threads, EveryPieceIsTakenOnceWhateverTheRace) {
  constexpr int pieces = 20'000;
  std::vector<std::atomic<int>> taken(pieces);
  kd::detail::PieceRanges ranges(pieces, 5);
  // The fifth never comes.
  std::vector<std::jthread> threads(4);
  for (std::size_t t = 0; t < 4; ++t) {
    threads[t] = std::jthread([&, t] {
      while (const auto piece = ranges.take(t)) ++taken[*piece];
    });
  }
  threads.clear();
  EXPECT_EQ(std::count(taken.begin(), taken.end(), 1), pieces);
}

/// The items of a large loop that fall to the calling thread, if it waits at its first for the
/// others.
std::int64_t items_of_slow_caller(Sharing sharing, std::int64_t items,
                                  std::int64_t done_by_others) {
  const auto caller = std::this_thread::get_id();
  std::atomic<std::int64_t> others = 0;
  std::int64_t own = 0;
  const auto body = [&](std::int64_t begin, std::int64_t end) {
    if (std::this_thread::get_id() != caller) {
      others += end - begin;
      return;
    }
    for (int waits = 0; others < done_by_others && waits < 10'000; ++waits)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    own += end - begin;
  };
  kd::detail::split_among_threads({}, "kindling::test", items, std::int64_t{1} << 50, body,
                                  sharing);
  return own;
}

TEST(Threads, OthersTakeOverFromASlowThreadButNotItsFirstTouch) {
  const int threads = kd::detail::host_concurrency();
  if (threads == 1) GTEST_SKIP() << "it takes two threads";
  const std::int64_t items = 100 * threads;
  EXPECT_LE(items_of_slow_caller(Sharing::balanced, items, items - 1), 1);
  EXPECT_LE(items_of_slow_caller(Sharing::in_long_pieces, items, items - 1), 1);
  EXPECT_EQ(items_of_slow_caller(Sharing::even, items, items - 100), 100);
}

TEST(Threads, ShortWorkDoesWithoutThreadsForAWhileOnceTheyHaveLostTime) {
  constexpr std::int64_t slab = 2 << 20;
  kd::detail::ThreadPayoff payoff;
  for (int region = 0; region < 100; ++region) payoff.note(-0.001, 0);
  payoff.note(0.004, 0);
  EXPECT_TRUE(payoff.is_worth_waking(slab, 0)) << "one delay among many savings";
  for (int region = 0; region < 5; ++region) payoff.note(0.004, 0);
  EXPECT_FALSE(payoff.is_worth_waking(slab, 0.1));
  EXPECT_TRUE(payoff.is_worth_waking(1000 * slab, 0.1));
  EXPECT_TRUE(payoff.is_worth_waking(slab, 1));
}

TEST(Threads, NewMemoryIsSharedEvenlyAndOnlyWhatExceedsTheCacheIsStreamed) {
  const std::int64_t bytes = 2 * kd::detail::last_cache_bytes();
  const kd::Tensor memory = kd::empty(bytes, {.dtype = kd::uint8, .device = "cpu"});
  EXPECT_EQ(Writing::into(memory.data_ptr(), bytes).sharing, Sharing::even);
  EXPECT_EQ(Writing::into(memory.data_ptr(), bytes).stores, Stores::cached);
  memory.fill_(1);
  EXPECT_EQ(Writing::into(memory.data_ptr(), bytes).sharing, Sharing::balanced);
  EXPECT_EQ(Writing::into(memory.data_ptr(), bytes).stores, Stores::streamed);
  EXPECT_EQ(Writing::into(memory.data_ptr(), bytes / 4).stores, Stores::cached);
}

TEST(Threads, ResultsReuseTheirLikesPagesAndFactoriesGetNewOnes) {
  constexpr std::int64_t count = 3 << 20;
  const kd::Tensor x = kd::ones(count, {.device = "cpu"});
  const auto is_new = [](const kd::Tensor& tensor) {
    return Writing::into(tensor.data_ptr(), tensor.nbytes()).sharing == Sharing::even;
  };
  const void* first = (x + x).data_ptr();
  const kd::Tensor fresh = kd::empty_like(x);
  EXPECT_TRUE(is_new(fresh));
  const kd::Tensor product = x * 3;
  EXPECT_EQ(product.data_ptr(), first);
  EXPECT_EQ(product.sum().item<double>(), 3.0 * count);
  (void)(x + x);
  EXPECT_EQ(kd::zeros_like(x).sum().item<double>(), 0);
}

}  // namespace

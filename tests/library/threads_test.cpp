// How threads share work, and what memory they are given.

#include <unistd.h>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "backend/piece_ranges.hpp"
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

TEST(ControlGroups, TheLeastRoomOfAnyAncestorCountsInEitherVersion) {
  const std::string root = testing::TempDir() + "kindling-groups-" + std::to_string(getpid());
  const auto put = [&](const std::string& path, const char* text) {
    std::filesystem::create_directories(std::filesystem::path(root + path).parent_path());
    std::ofstream(root + path) << text;
  };
  put("/proc/meminfo", "MemTotal: 99 kB\nMemAvailable: 10 kB\n");
  EXPECT_EQ(kd::detail::available_host_memory(root), 10240);
  EXPECT_EQ(kd::detail::processor_quota(root), std::nullopt);

  put("/proc/self/cgroup", "0::/job/step\n");
  put("/sys/fs/cgroup/job/step/memory.max", "max\n");
  put("/sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  put("/sys/fs/cgroup/job/memory.max", "9000\n");
  put("/sys/fs/cgroup/job/memory.current", "5000\n");
  put("/sys/fs/cgroup/job/memory.stat", "anon 4700\ninactive_file 100\nactive_file 200\n");
  put("/sys/fs/cgroup/job/cpu.max", "250000 100000\n");
  EXPECT_EQ(kd::detail::available_host_memory(root), 9000 - 4700);
  EXPECT_EQ(kd::detail::processor_quota(root), 2.5);

  put("/proc/self/cgroup", "5:cpu,cpuacct:/slurm\n4:memory:/slurm/job_7\n1:name=systemd:/\n");
  put("/sys/fs/cgroup/memory/slurm/job_7/memory.limit_in_bytes", "3000\n");
  put("/sys/fs/cgroup/memory/slurm/job_7/memory.usage_in_bytes", "2500\n");
  put("/sys/fs/cgroup/memory/slurm/job_7/memory.stat", "active_file 1\ntotal_active_file 500\n");
  put("/sys/fs/cgroup/cpu/slurm/cpu.cfs_quota_us", "50000\n");
  put("/sys/fs/cgroup/cpu/slurm/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(kd::detail::available_host_memory(root), 1000);
  EXPECT_EQ(kd::detail::processor_quota(root), 0.5);
  std::filesystem::remove_all(root);
}

}  // namespace

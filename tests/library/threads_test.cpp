// How threads share work, and what memory they are given.

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <thread>

#include "backend/memory.hpp"
#include "backend/threads.hpp"
#include "core/system.hpp"
#include "support.hpp"

namespace {

using kd::detail::Scheduling;
using kd::detail::Stores;
using kd::detail::stores_for;

/// The items of a large loop that fall to the calling thread, if it waits at its first for the
/// others.
std::int64_t items_of_slow_caller(Scheduling scheduling, std::int64_t items,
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
  kd::detail::parallel_ranges({"test"}, {{}, items, std::int64_t{1} << 50, scheduling}, body);
  return own;
}

TEST(Threads, OthersTakeOverFromASlowThreadOnlyUnderADynamicSchedule) {
  const int threads = kd::detail::host_concurrency();
  if (threads == 1) GTEST_SKIP() << "it takes two threads";
  const std::int64_t items = 100 * threads;
  EXPECT_LE(items_of_slow_caller(Scheduling::dynamic, items, items - 1), 1);
  EXPECT_EQ(items_of_slow_caller(Scheduling::even_shares, items, items - 100), 100);
}

TEST(Threads, OnlyOldMemoryThatExceedsTheCacheIsStreamed) {
  const std::int64_t bytes = 2 * kd::detail::last_cache_bytes();
  const kd::Tensor memory = kd::empty(bytes, {.dtype = kd::uint8, .device = "cpu"});
  EXPECT_EQ(stores_for(memory.data_ptr(), bytes), Stores::cached);
  memory.fill_(1);
  EXPECT_EQ(stores_for(memory.data_ptr(), bytes), Stores::streamed);
  EXPECT_EQ(stores_for(memory.data_ptr(), bytes / 4), Stores::cached);
}

TEST(Threads, ResultsReuseTheirLikesPagesAndFactoriesGetNewOnes) {
  constexpr std::int64_t count = 3 << 20;
  const kd::Tensor x = kd::ones(count, {.device = "cpu"});
  const auto is_new = [](const kd::Tensor& tensor) {
    unsigned char is_resident = 1;
    return mincore(tensor.data_ptr(), 1, &is_resident) == 0 && (is_resident & 1) == 0;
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

// Gets memory from the heap, from new pages or from Kokkos.

#include "backend/allocation.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "backend/gpu.hpp"
#include "backend/gpu_memory.hpp"
#include "backend/profiling.hpp"
#include "backend/runtime.hpp"
#include "backend/spare_pages.hpp"
#include "backend/threads.hpp"
#include "base/arithmetic.hpp"
#include "base/fail.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t cache_line = 64;
constexpr std::int64_t huge_page = std::int64_t{2} << 20;
// Below this, rounding up to huge pages would waste too much, and malloc reuses warm memory.
constexpr std::int64_t least_mapped = 2 * huge_page;

[[noreturn]] void out_of_memory(std::string_view function, std::int64_t bytes) {
  fail<SystemError>(function, "cannot allocate ", bytes,
                    " bytes of host memory; a Recipe makes a tensor one box at a time");
}

std::byte* align_up(void* address, std::int64_t alignment) {
  return static_cast<std::byte*>(address) +
         (0 - reinterpret_cast<std::uintptr_t>(address)) % alignment;
}

Allocation from_heap(std::string_view function, std::int64_t bytes) {
  // Aligning by hand is several times faster than aligned_alloc.
  void* raw = std::malloc(bytes + cache_line);
  if (raw == nullptr) out_of_memory(function, bytes);
  std::byte* data = align_up(raw, cache_line);
  announce_host_memory(data, bytes, true);
  const auto release = [data, bytes](void* start) {
    announce_host_memory(data, bytes, false);
    std::free(start);
  };
  return {{raw, release}, data, bytes};
}

void* map_pages(std::size_t length) {
  return mmap(nullptr, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

Allocation from_pages(std::string_view function, std::int64_t bytes, bool reuses = false) {
  const std::size_t length = (static_cast<std::size_t>(bytes) / huge_page + 2) * huge_page;
  void* spare = reuses ? take_spare_pages(length) : nullptr;
  void* raw = spare != nullptr ? spare : map_pages(length);
  if (raw == MAP_FAILED) {
    free_spare_pages();
    raw = map_pages(length);
  }
  if (raw == MAP_FAILED) out_of_memory(function, bytes);
  std::byte* data = align_up(raw, huge_page);
  // Advice, whose refusal is harmless.
  if (spare == nullptr && bytes >= least_mapped) madvise(raw, length, MADV_HUGEPAGE);
  announce_host_memory(data, bytes, true);
  const auto release = [data, bytes, length, reuses](void* start) {
    announce_host_memory(data, bytes, false);
    if (reuses) return keep_spare_pages(start, length);
    munmap(start, length);
  };
  return {{raw, release}, data, bytes, spare == nullptr};
}

Allocation page_locked(std::string_view function, std::int64_t bytes) {
  Allocation allocation = from_pages(function, bytes);
  if (mlock(allocation.data, bytes) != 0) {
    fail<SystemError>(function, "pin_memory cannot page-lock ", bytes, " bytes (",
                      std::strerror(errno), "); raise the limit that 'ulimit -l' shows");
  }
  return allocation;
}

}  // namespace

Allocation allocate(std::string_view function, std::int64_t bytes, Placement placement) {
  if (placement.pinned && !placement.device.is_cpu()) {
    fail(function, "pin_memory needs device cpu, got ", placement.device);
  }
  if (placement.device.is_meta()) return {{}, nullptr, bytes};
  require_kokkos(function);
  if (bytes == 0) return {};
  if (placement.device.is_gpu()) return allocate_on_gpu(bytes);
  if (placement.pinned)
    return built_gpu() ? allocate_pinned_for_gpu(bytes) : page_locked(function, bytes);
  return bytes < least_mapped ? from_heap(function, bytes)
                              : from_pages(function, bytes, placement.reuses_pages);
}

void settle(const Allocation& allocation) {
  if (allocation.recycled) fence({Executor::Kind::gpu});
}

void touch_pages(const Allocation& allocation) {
  static const std::string label = "kindling::touch_pages";
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  split_among_threads(
      {}, label, ceil_div(allocation.bytes, huge_page), allocation.bytes,
      [&](std::int64_t begin, std::int64_t end) {
        const std::int64_t last = std::min(end * huge_page, allocation.bytes);
        std::int64_t at = begin * huge_page;
#ifdef MADV_POPULATE_WRITE
        if (madvise(allocation.data + at, last - at, MADV_POPULATE_WRITE) == 0) return;
#endif
        for (; at < last; at += page) allocation.data[at] = std::byte{0};
      },
      Sharing::even);
}

}  // namespace kindling::detail

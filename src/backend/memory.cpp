// Gets host memory from the heap or in huge pages, and device memory from Kokkos.
// Freed blocks are kept for reuse, since new pages are slow and freeing waits for the whole GPU.

#include "backend/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>
#include <utility>

#include "backend/launch.hpp"
#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/system.hpp"
#include "core/utility.hpp"

namespace kindling {
namespace detail {
namespace {

struct Mapping {
  void* start = nullptr;
  std::size_t length = 0;
};

constexpr std::size_t most_spare_bytes = std::size_t{256} << 20;

// Neither has a destructor, since a tensor may outlive this file's statics.
constinit std::mutex spare_mutex;
/// The most recently freed comes first.
constinit std::array<Mapping, 8> spare_mappings{};

void unmap(Mapping& mapping) {
  if (mapping.start != nullptr) munmap(mapping.start, mapping.length);
  mapping = {};
}

/// Gives a kept mapping of exactly this length, or null.
void* take_spare_pages(std::size_t length) {
  // In a forked child, the lock may belong to a thread that is gone.
  if (goes_without_kokkos()) return nullptr;
  const std::lock_guard lock(spare_mutex);
  const auto found = std::ranges::find(spare_mappings, length, &Mapping::length);
  if (found == spare_mappings.end()) return nullptr;
  std::rotate(found, found + 1, spare_mappings.end());
  return std::exchange(spare_mappings.back(), {}).start;
}

/// Keeps a mapping for reuse, or unmaps it. The system takes kept pages back if it runs short.
void keep_spare_pages(void* start, std::size_t length) {
  Mapping mapping{start, length};
  if (goes_without_kokkos() || length > most_spare_bytes || madvise(start, length, MADV_FREE) != 0)
    return unmap(mapping);
  const std::lock_guard lock(spare_mutex);
  unmap(spare_mappings.back());
  std::shift_right(spare_mappings.begin(), spare_mappings.end(), 1);
  spare_mappings.front() = mapping;
  std::size_t total = 0;
  for (Mapping& each : spare_mappings) {
    total += each.length;
    if (total > most_spare_bytes) unmap(each);
  }
}

void free_spare_pages() {
  const std::lock_guard lock(spare_mutex);
  for (Mapping& each : spare_mappings) unmap(each);
}

using GpuSpace = GpuExec::memory_space;
using PinnedSpace = Kokkos::SharedHostPinnedSpace;

template <class Space>
void* get_from(std::int64_t bytes) {
  try {
    return Space().allocate(storage_label, bytes);
  } catch (const std::exception& error) {
    fail<SystemError>("allocate", "cannot get ", bytes, " bytes of ", Space::name(),
                      " memory: ", error.what());
  }
}

template <class Space>
void give_back_to(void* data, std::int64_t bytes) {
  // A tensor can die anywhere, also in a thread that works on another GPU.
  const KeepCurrentGpu kept;
  Space().deallocate(storage_label, data, bytes);
}

std::int64_t gpu_memory_bytes() {
#if defined(KOKKOS_ENABLE_CUDA)
  return static_cast<std::int64_t>(GpuExec().cuda_device_prop().totalGlobalMem);
#elif defined(KOKKOS_ENABLE_HIP)
  return static_cast<std::int64_t>(GpuExec().hip_device_prop().totalGlobalMem);
#else
  return 0;
#endif
}

/// Freed GPU blocks. Reusing one needs no fence, because all work on Kindling's own tensors is
/// queued in order on the default instance.
class SpareBlocks {
 public:
  SpareBlocks() { Kokkos::push_finalize_hook(empty_cache); }

  void* take(std::int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::find_if(blocks_.begin(), blocks_.end(),
                                    [&](const Block& block) { return block.bytes == bytes; });
    if (found == blocks_.end()) {
      if (std::ranges::find(too_large_, bytes) != too_large_.end()) is_in_loop_ = true;
      return nullptr;
    }
    void* data = found->data;
    bytes_ -= bytes;
    blocks_.erase(found);
    return data;
  }

  void keep(void* data, std::int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    // The limit is low because the application's own Views cannot use memory that is kept here.
    const std::int64_t most_bytes = is_in_loop_
                                        ? gpu_memory_bytes() / 8
                                        : std::min(gpu_memory_bytes() / 16, std::int64_t{1} << 30);
    if (bytes > most_bytes) {
      std::shift_right(too_large_.begin(), too_large_.end(), 1);
      too_large_.front() = bytes <= gpu_memory_bytes() / 8 ? bytes : 0;
      return give_back_to<GpuSpace>(data, bytes);
    }
    blocks_.push_front({data, bytes});
    bytes_ += bytes;
    while (bytes_ > most_bytes || blocks_.size() > most_blocks) free_oldest();
  }

  void free_all() {
    const std::scoped_lock lock(mutex_);
    while (!blocks_.empty()) free_oldest();
    too_large_ = {};
    is_in_loop_ = false;
  }

 private:
  struct Block {
    void* data;
    std::int64_t bytes;
  };
  static constexpr std::size_t most_blocks = 256;

  void free_oldest() {
    give_back_to<GpuSpace>(blocks_.back().data, blocks_.back().bytes);
    bytes_ -= blocks_.back().bytes;
    blocks_.pop_back();
  }

  std::mutex mutex_;
  std::list<Block> blocks_;
  std::int64_t bytes_ = 0;
  /// The last sizes that were not kept, and whether one of them has been asked for again.
  std::array<std::int64_t, 4> too_large_{};
  bool is_in_loop_ = false;
};

SpareBlocks& spare_blocks() {
  // It is never destroyed, since a static ScopeGuard may finalize Kokkos after this file's statics
  // are gone.
  static auto* blocks = new SpareBlocks;
  return *blocks;
}

void* new_block(std::int64_t bytes) {
  try {
    return get_from<GpuSpace>(bytes);
  } catch (const SystemError&) {
    spare_blocks().free_all();
    return get_from<GpuSpace>(bytes);
  }
}

/// Otherwise the memory is a parent's, or the driver reclaims it at exit.
bool can_free_gpu_memory() { return kokkos_is_running() && !goes_without_kokkos(); }

Allocation allocate_on_gpu(std::int64_t bytes) {
  void* spare = spare_blocks().take(bytes);
  void* data = spare != nullptr ? spare : new_block(bytes);
  const auto release = [bytes](void* block) {
    if (can_free_gpu_memory()) spare_blocks().keep(block, bytes);
  };
  return {{data, release}, static_cast<std::byte*>(data), bytes, false, spare != nullptr};
}

Allocation allocate_pinned_for_gpu(std::int64_t bytes) {
  void* data = get_from<PinnedSpace>(bytes);
  const auto release = [bytes](void* block) {
    if (can_free_gpu_memory()) give_back_to<PinnedSpace>(block, bytes);
  };
  return {{data, release}, static_cast<std::byte*>(data), bytes};
}

/// Whether both the host and the GPU can reach this memory: whether it is pinned or managed.
bool is_shared_with_gpu([[maybe_unused]] const void* data) {
#if defined(KOKKOS_ENABLE_CUDA)
  cudaPointerAttributes memory{};
  return cudaPointerGetAttributes(&memory, data) == cudaSuccess &&
         (memory.type == cudaMemoryTypeHost || memory.type == cudaMemoryTypeManaged);
#elif defined(KOKKOS_ENABLE_HIP)
  hipPointerAttribute_t memory{};
  return hipPointerGetAttributes(&memory, data) == hipSuccess &&
         (memory.hostPointer != nullptr || memory.isManaged != 0) &&
         memory.devicePointer != nullptr;
#else
  return false;
#endif
}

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
  // This is only advice, so a failure does no harm.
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

/// Asks the system whether the page has never been written, which works for an application's Views
/// too.
bool is_untouched(std::uintptr_t address) {
  static const std::uintptr_t page = sysconf(_SC_PAGESIZE);
  unsigned char resident = 1;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  mincore(reinterpret_cast<void*>(address - address % page), 1, &resident);
  return (resident & 1) == 0;
}

}  // namespace

Allocation allocate(std::string_view function, std::int64_t bytes, Placement placement) {
  if (placement.pinned && !placement.device.is_cpu()) {
    fail(function, "pin_memory needs device cpu, got ", placement.device);
  }
  if (placement.device.is_meta()) return {{}, nullptr, bytes};
  require_kokkos(function);
  if (placement.device.is_gpu()) require_gpu(function);
  if (bytes == 0) return {};
  if (placement.device.is_gpu()) return allocate_on_gpu(bytes);
  if (placement.pinned)
    return built_gpu() && !goes_without_kokkos() ? allocate_pinned_for_gpu(bytes)
                                                 : page_locked(function, bytes);
  return bytes < least_mapped ? from_heap(function, bytes)
                              : from_pages(function, bytes, placement.reuses_pages);
}

Tensor new_strided(std::string_view function, const Shape& sizes, const Shape& strides, DType dtype,
                   Placement placement) {
  return tensor_over(allocate(function, span_of(sizes, strides) * element_size(dtype), placement),
                     placement, sizes, strides, dtype);
}

Tensor new_contiguous(std::string_view function, const Shape& sizes, DType dtype,
                      Placement placement) {
  checked_bytes(function, sizes, dtype);
  return new_strided(function, sizes, row_major_strides(sizes), dtype, placement);
}

void wait_until_usable(const Allocation& allocation) {
  if (allocation.recycled) fence({ExecSpace::Kind::gpu});
}

void touch_pages(const Allocation& allocation) {
  const std::int64_t page = sysconf(_SC_PAGESIZE);
  parallel_ranges({"touch_pages"}, {{}, ceil_div(allocation.bytes, huge_page), allocation.bytes},
                  [&](std::int64_t begin, std::int64_t end) {
                    const std::int64_t last = std::min(end * huge_page, allocation.bytes);
                    std::int64_t at = begin * huge_page;
#ifdef MADV_POPULATE_WRITE
                    if (madvise(allocation.data + at, last - at, MADV_POPULATE_WRITE) == 0) return;
#endif
                    for (; at < last; at += page) allocation.data[at] = std::byte{0};
                  });
}

Scratch::Scratch(ExecSpace exec_space, std::int64_t bytes) : exec_space_(exec_space) {
  if (exec_space.kind == ExecSpace::Kind::gpu) {
    if (bytes == 0 || (exec_space.spare != nullptr && take_spare(bytes))) return;
    allocation_ = allocate("scratch", bytes, {device_of(exec_space)});
    if (exec_space.instance != nullptr) wait_until_usable(allocation_);
  } else if (bytes > 0) {
    allocation_.owner = {std::malloc(bytes), [](void* data) { std::free(data); }};
    allocation_.data = static_cast<std::byte*>(allocation_.owner.get());
    if (allocation_.data == nullptr)
      fail<SystemError>("scratch", "cannot allocate ", bytes, " bytes of host memory");
  }
}

bool Scratch::take_spare(std::int64_t bytes) {
  std::list<Allocation>& blocks = exec_space_.spare->blocks;
  blocks.sort([](const Allocation& a, const Allocation& b) { return a.bytes < b.bytes; });
  const auto found =
      std::ranges::find_if(blocks, [&](const Allocation& block) { return block.bytes >= bytes; });
  if (found != blocks.end()) {
    allocation_ = std::move(*found);
    blocks.erase(found);
    return true;
  }
  if (!blocks.empty()) fence(exec_space_);
  blocks.clear();
  return false;
}

Scratch::~Scratch() {
  if (allocation_.data == nullptr || exec_space_.instance == nullptr) return;
  if (exec_space_.spare != nullptr) {
    exec_space_.spare->blocks.push_back(std::move(allocation_));
  } else {
    fence(exec_space_);
  }
}

Stores stores_for(const void* data, std::int64_t bytes) {
  // The system clears a new page just before the first store, which leaves it in cache.
  const bool is_streamed = bytes > last_cache_bytes() &&
                           !is_untouched(reinterpret_cast<std::uintptr_t>(data) + bytes / 2);
  return is_streamed ? Stores::streamed : Stores::cached;
}

void require_shared(const Tensor& tensor, std::string_view space) {
  if (tensor.numel() == 0 || is_shared_with_gpu(tensor.data_ptr())) return;
  fail("as_view", "a View in ", space, " is for both the host and the GPU, but only ",
       tensor.device(),
       " can reach the tensor; make it with pin_memory, or name another memory space");
}

}  // namespace detail

void empty_cache() {
  if (detail::goes_without_kokkos()) return;
  detail::free_spare_pages();
  if (detail::can_free_gpu_memory()) detail::spare_blocks().free_all();
}

}  // namespace kindling

// Gets memory through Kokkos, and keeps freed blocks of the GPU for the next tensor of their size:
// both allocating and freeing one would wait for the whole device.

#include "backend/gpu_memory.hpp"

#include <list>
#include <mutex>

#include "backend/profiling.hpp"
#include "backend/runtime.hpp"
#include "backend/spaces.hpp"
#include "backend/spare_pages.hpp"
#include "base/fail.hpp"

namespace kindling {
namespace detail {
namespace {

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

/// Kindling queues all work on its own tensors on the default instance, so what is queued for a
/// block's new tensor comes after all that was queued for its old one.
class SpareBlocks {
 public:
  SpareBlocks() { Kokkos::push_finalize_hook(empty_cache); }

  void* take(std::int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::find_if(blocks_.begin(), blocks_.end(),
                                    [&](const Block& block) { return block.bytes == bytes; });
    if (found == blocks_.end()) return nullptr;
    void* data = found->data;
    bytes_ -= bytes;
    blocks_.erase(found);
    return data;
  }

  void keep(void* data, std::int64_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes > most_bytes) return GpuSpace().deallocate(storage_label, data, bytes);
    blocks_.push_front({data, bytes});
    bytes_ += bytes;
    while (bytes_ > most_bytes || blocks_.size() > most_blocks) free_oldest();
  }

  void free_all() {
    const std::scoped_lock lock(mutex_);
    while (!blocks_.empty()) free_oldest();
  }

 private:
  struct Block {
    void* data;
    std::int64_t bytes;
  };
  /// The application's own Views cannot have what is kept here.
  static constexpr std::int64_t most_bytes = std::int64_t{1} << 30;
  static constexpr std::size_t most_blocks = 256;

  void free_oldest() {
    GpuSpace().deallocate(storage_label, blocks_.back().data, blocks_.back().bytes);
    bytes_ -= blocks_.back().bytes;
    blocks_.pop_back();
  }

  std::mutex mutex_;
  std::list<Block> blocks_;
  std::int64_t bytes_ = 0;
};

SpareBlocks& spare_blocks() {
  // Never destroyed, since a static ScopeGuard may finalize Kokkos after it would be.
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

}  // namespace

// After finalize, the driver reclaims the memory at exit.

Allocation allocate_on_gpu(std::int64_t bytes) {
  void* spare = spare_blocks().take(bytes);
  void* data = spare != nullptr ? spare : new_block(bytes);
  const auto release = [bytes](void* block) {
    if (kokkos_is_running()) spare_blocks().keep(block, bytes);
  };
  return {{data, release}, static_cast<std::byte*>(data), bytes, false, spare != nullptr};
}

Allocation allocate_pinned_for_gpu(std::int64_t bytes) {
  void* data = get_from<PinnedSpace>(bytes);
  const auto release = [bytes](void* block) {
    if (kokkos_is_running()) PinnedSpace().deallocate(storage_label, block, bytes);
  };
  return {{data, release}, static_cast<std::byte*>(data), bytes};
}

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

}  // namespace detail

void empty_cache() {
  detail::free_spare_pages();
  if (detail::kokkos_is_running()) detail::spare_blocks().free_all();
}

}  // namespace kindling

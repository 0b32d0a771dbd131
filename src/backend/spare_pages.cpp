// Keeps the latest few mappings.

#include "backend/spare_pages.hpp"
#include "backend/runtime.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>

namespace kindling::detail {
namespace {

struct Mapping {
  void* start = nullptr;
  std::size_t length = 0;
};

constexpr std::size_t most_spare_bytes = std::size_t{256} << 20;

// Neither has a destructor, since a tensor may outlive this file's statics.
constinit std::mutex spare_mutex;
/// The latest first.
constinit std::array<Mapping, 8> spare_mappings{};

void unmap(Mapping& mapping) {
  if (mapping.start != nullptr) munmap(mapping.start, mapping.length);
  mapping = {};
}

}  // namespace

void* take_spare_pages(std::size_t length) {
  // In a forked child, the lock may belong to a thread that is gone.
  if (goes_without_kokkos()) return nullptr;
  const std::lock_guard lock(spare_mutex);
  const auto found = std::ranges::find(spare_mappings, length, &Mapping::length);
  if (found == spare_mappings.end()) return nullptr;
  std::rotate(found, found + 1, spare_mappings.end());
  return std::exchange(spare_mappings.back(), {}).start;
}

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

}  // namespace kindling::detail

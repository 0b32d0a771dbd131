// Keeps the list of allocations, and checks each access against it.

#include "memory.hpp"

#include <sys/mman.h>

#include <cstring>
#include <map>

namespace simulated {
namespace {

struct Allocation {
  Span span;
  Place place;
};

// Never destroyed: a static object may release its memory last of all.
auto& allocations_by_end = *new std::map<u64, Allocation>;
u64 bytes_held = 0;

const Allocation* holder_of(u64 address) {
  const auto found = allocations_by_end.upper_bound(address);
  return found != allocations_by_end.end() && found->second.span.begin <= address ? &found->second
                                                                                  : nullptr;
}

char* on_host(u64 address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return reinterpret_cast<char*>(address & ~device_bit & ~on_chip_bit);
}

}  // namespace

Span recent;

void* allocate(u64 bytes, Place place) {
  if (bytes > memory_bytes - bytes_held) return nullptr;
  // Not from the heap, which tests measure.
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;
  std::memset(memory, 0xa5, bytes);
  bytes_held += bytes;
  const u64 begin = reinterpret_cast<u64>(memory) | (place == Place::device ? device_bit : 0);
  allocations_by_end[begin + bytes] = {{begin, begin + bytes}, place};
  return reinterpret_cast<void*>(begin);  // NOLINT(performance-no-int-to-ptr)
}

void release(void* address) {
  const auto begin = reinterpret_cast<u64>(address);
  const Allocation* allocation = holder_of(begin);
  if (allocation == nullptr || allocation->span.begin != begin)
    fault("freeing what is not allocated");
  const u64 end = allocation->span.end;
  bytes_held -= end - begin;
  allocations_by_end.erase(end);
  recent = {};
  munmap(on_host(begin), end - begin);
}

Place place_of(const void* address) {
  const auto bits = reinterpret_cast<u64>(address);
  if ((bits & device_bit) != 0) return Place::device;
  const Allocation* allocation = holder_of(bits);
  return allocation != nullptr ? allocation->place : Place::pageable;
}

char* reach(u64 address, u64 bytes) {
  if ((address & on_chip_bit) != 0) return on_host(address);
  const Allocation* allocation = holder_of(address);
  if (allocation == nullptr && (address & device_bit) == 0)
    fault("an access to the host's pageable memory");
  if (allocation == nullptr || address + bytes > allocation->span.end)
    fault("an access out of bounds, or to freed memory");
  recent = allocation->span;
  return on_host(address);
}

}  // namespace simulated

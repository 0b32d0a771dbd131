// Asks the system whether memory is new.

#include "backend/writing.hpp"

#include <hwy/cache_control.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/system_memory.hpp"

namespace kindling::detail {
namespace {

/// This holds for an application's own Views too, of whose past Kindling knows nothing.
bool is_untouched(std::uintptr_t address) {
  static const std::uintptr_t page = sysconf(_SC_PAGESIZE);
  unsigned char resident = 1;
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  mincore(reinterpret_cast<void*>(address - address % page), 1, &resident);
  return (resident & 1) == 0;
}

}  // namespace

Writing Writing::into(const void* data, std::int64_t bytes) {
  constexpr std::int64_t least_worth_asking = 1 << 20;
  if (bytes < least_worth_asking) return {};
  // The system clears a new page just before the first store, which leaves it in cache.
  if (is_untouched(reinterpret_cast<std::uintptr_t>(data) + bytes / 2)) return {Sharing::even};
  return {.stores = bytes > last_cache_bytes() ? Stores::streamed : Stores::cached};
}

void Writing::split(Executor executor, const std::string& label, std::int64_t items,
                    std::int64_t bytes, FunctionRef<void(std::int64_t, std::int64_t)> body) const {
  const auto fenced = [&](std::int64_t begin, std::int64_t end) {
    body(begin, end);
    if (stores == Stores::streamed) hwy::FlushStream();
  };
  split_among_threads(executor, label, items, bytes, fenced, sharing);
}

}  // namespace kindling::detail

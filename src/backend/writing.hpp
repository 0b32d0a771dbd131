// How threads share the writing of host memory, and whether they bypass the cache.

#pragma once

#include "backend/threads.hpp"

namespace kindling::detail {

enum class Stores : std::uint8_t { cached, streamed };

struct Writing {
  Sharing sharing = Sharing::balanced;
  Stores stores = Stores::cached;

  /// For `bytes` of results in memory that starts at `data`.
  static Writing into(const void* data, std::int64_t bytes);

  /// split_among_threads, after which streamed stores too are visible to all threads.
  void split(Executor executor, const std::string& label, std::int64_t items, std::int64_t bytes,
             FunctionRef<void(std::int64_t, std::int64_t)> body) const;
};

}  // namespace kindling::detail

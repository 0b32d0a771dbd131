// Queues work and copies, and counts what the host waits for and moves.

#include "streams.hpp"

#include <cstring>
#include <string>
#include <utility>

#include "activity.hpp"
#include "memory.hpp"

namespace simulated {
namespace {

// Never destroyed: a static object may use the device last of all.
auto& streams = *new std::deque<CUstream_st>;

void finish(Stream stream) {
  if (stream != nullptr) return stream->finish();
  for (CUstream_st& each : streams) each.finish();
}

}  // namespace

Activity activity;

Stream new_stream() { return &streams.emplace_back(); }

void wait_for(Stream stream) {
  ++activity.waits;
  finish(stream);
}

void enqueue(Stream stream, std::function<void()> work) {
  if (stream != nullptr) return stream->waiting.push_back(std::move(work));
  finish(nullptr);
  work();
}

char* bytes_at(const void* address, u64 bytes) {
  if (place_of(address) == Place::pageable) return static_cast<char*>(const_cast<void*>(address));
  return reach(reinterpret_cast<u64>(address), bytes);
}

void copy(void* to, const void* from, std::size_t bytes, Stream stream) {
  if (bytes == 0) return;
  if ((place_of(to) == Place::device) != (place_of(from) == Place::device)) {
    (place_of(to) == Place::device ? activity.bytes_to_device : activity.bytes_to_host) +=
        static_cast<std::int64_t>(bytes);
  }
  // As in CUDA, pageable memory is read, or written, before the call returns.
  if (place_of(from) == Place::pageable) {
    enqueue(stream, [=, staged = std::string(bytes_at(from, bytes), bytes)] {
      staged.copy(bytes_at(to, bytes), bytes);
    });
  } else {
    enqueue(stream, [=] { std::memmove(bytes_at(to, bytes), bytes_at(from, bytes), bytes); });
  }
  if (place_of(to) == Place::pageable) wait_for(stream);
}

}  // namespace simulated

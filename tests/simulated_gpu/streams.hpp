// Streams, whose work waits until the host asks for it, so that a missing fence always shows.

#pragma once

#include <cstdint>
#include <deque>
#include <functional>

#include "machine.hpp"

struct CUstream_st {
  std::deque<std::function<void()>> waiting;
  std::size_t done = 0;

  void finish(std::size_t until = SIZE_MAX) {
    for (; !waiting.empty() && done < until; waiting.pop_front(), ++done) waiting.front()();
  }
};

namespace simulated {

/// The null one stands for all.
using Stream = CUstream_st*;

Stream new_stream();
void enqueue(Stream stream, std::function<void()> work);
void wait_for(Stream stream);
void copy(void* to, const void* from, std::size_t bytes, Stream stream);

/// Where the bytes at an address of the host or the device really are.
char* bytes_at(const void* address, u64 bytes);

}  // namespace simulated

// HDF5's shuffle and deflate filters, outside HDF5, so that any thread of any rank can run them.

#pragma once

#include <zlib.h>

#include <cstddef>
#include <kindling/core/shape.hpp>
#include <vector>

namespace kindling::detail {

/// It serves the chunks of one dataset, on one thread.
class ChunkFilter {
 public:
  ChunkFilter(const Shape& chunk, std::int64_t element_bytes, int level);
  ChunkFilter(const ChunkFilter&) = delete;
  ChunkFilter& operator=(const ChunkFilter&) = delete;
  ~ChunkFilter();

  /// The stored form of the chunk that is `part` of a row-major array. Where that is less than a
  /// whole chunk, the rest is zeros.
  std::vector<std::byte> apply(const std::byte* values, const Shape& sizes, const Box& part);

 private:
  void shuffle(const std::byte* values, const Shape& sizes, const Box& part);

  Shape chunk_;
  std::int64_t element_bytes_;
  std::vector<std::byte> shuffled_;
  z_stream stream_{};
};

}  // namespace kindling::detail

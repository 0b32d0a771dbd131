// Sorts a chunk's bytes by their place in an element, and has zlib compress them.

#include "hdf5/chunk_filter.hpp"

#include <algorithm>

#include "core/error.hpp"
#include "core/shape.hpp"

namespace kindling::detail {

ChunkFilter::ChunkFilter(const Shape& chunk, std::int64_t element_bytes, int level)
    : chunk_(chunk), element_bytes_(element_bytes), shuffled_(product(chunk) * element_bytes) {
  if (const int status = deflateInit(&stream_, level); status != Z_OK)
    fail<SystemError>("compression", zError(status));
}

ChunkFilter::~ChunkFilter() { deflateEnd(&stream_); }

void ChunkFilter::shuffle(const std::byte* values, const Shape& sizes, const Box& part) {
  if (part.extent != chunk_) std::ranges::fill(shuffled_, std::byte{});
  const Shape from_strides = row_major_strides(sizes);
  const Shape to_strides = row_major_strides(chunk_);
  const std::int64_t width = element_bytes_;
  const std::int64_t plane = product(chunk_);
  const std::int64_t length = part.extent[part.extent.size() - 1];
  const std::int64_t count = product(part.extent);
  values += dot(part.offset, from_strides) * width;
  for (std::int64_t first = 0; first < count; first += length) {
    const Shape row = unravel(first, part.extent);
    const std::byte* from = values + dot(row, from_strides) * width;
    std::byte* to = shuffled_.data() + dot(row, to_strides);
    for (std::int64_t byte = 0; byte < width; ++byte) {
      for (std::int64_t i = 0; i < length; ++i) to[byte * plane + i] = from[i * width + byte];
    }
  }
}

std::vector<std::byte> ChunkFilter::apply(const std::byte* values, const Shape& sizes,
                                          const Box& part) {
  shuffle(values, sizes, part);
  deflateReset(&stream_);
  std::vector<std::byte> stored(deflateBound(&stream_, shuffled_.size()));
  stream_.next_in = reinterpret_cast<Bytef*>(shuffled_.data());
  stream_.avail_in = static_cast<uInt>(shuffled_.size());
  stream_.next_out = reinterpret_cast<Bytef*>(stored.data());
  stream_.avail_out = static_cast<uInt>(stored.size());
  if (const int status = deflate(&stream_, Z_FINISH); status != Z_STREAM_END)
    fail<SystemError>("compression", zError(status));
  stored.resize(stream_.total_out);
  return stored;
}

}  // namespace kindling::detail

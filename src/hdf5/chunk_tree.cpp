// Writes a B-tree level by level, from the leaves to the root.

#include "hdf5/chunk_tree.hpp"

#include <span>

#include "core/shape.hpp"

namespace kindling::detail::h5 {
namespace {

/// Twice the "indexed storage K" that a superblock of version 0 implies.
constexpr std::int64_t node_children = 64;
constexpr std::int64_t no_address = -1;

}  // namespace

struct ChunkTreeWriter::Tree {
  Places places;
  std::int64_t chunks;
  Shape counts;
  Shape chunk;
  std::int64_t element_bytes;

  /// A node always has room for all its children, and a key on either side of each.
  std::int64_t node_bytes() const {
    const std::int64_t key_bytes = 8 + 8 * (static_cast<std::int64_t>(chunk.size()) + 1);
    return 24 + node_children * 8 + (node_children + 1) * key_bytes;
  }
};

struct ChunkTreeWriter::Level {
  std::uint8_t height;
  /// The chunks, or else the nodes of the level below, which lie just before this one's.
  std::int64_t children;
  std::int64_t chunks_per_child;
  std::int64_t address;

  std::int64_t nodes() const { return ceil_div(children, node_children); }
};

template <class T>
void ChunkTreeWriter::append(T value) {
  const auto bytes = std::as_bytes(std::span(&value, 1));
  buffer_.insert(buffer_.end(), bytes.begin(), bytes.end());
}

/// A key is the index of a chunk's first byte: its first element, and then 0. The key after the
/// last chunk is, as HDF5 writes it, a step beyond that chunk in every dimension.
void ChunkTreeWriter::append_key(const Tree& tree, std::int64_t chunk, std::int64_t stored_bytes) {
  constexpr std::uint32_t skipped_filters = 0;
  append(static_cast<std::uint32_t>(stored_bytes));
  append(skipped_filters);
  const bool is_beyond = chunk >= tree.chunks;
  const Shape index = is_beyond ? tree.counts : unravel(chunk, tree.counts);
  for (std::size_t d = 0; d < index.size(); ++d) append(index[d] * tree.chunk[d]);
  append(is_beyond ? tree.element_bytes : 0);
}

void ChunkTreeWriter::append_node(const Tree& tree, const Level& level, std::int64_t node) {
  constexpr std::uint8_t of_chunks = 1;
  const std::int64_t bytes = tree.node_bytes();
  const std::int64_t first = node * node_children;
  const std::int64_t count = std::min(node_children, level.children - first);
  const std::size_t start = buffer_.size();
  for (const char letter : {'T', 'R', 'E', 'E'}) append(letter);
  append(of_chunks);
  append(level.height);
  append(static_cast<std::uint16_t>(count));
  append(node > 0 ? level.address + (node - 1) * bytes : no_address);
  append(node + 1 < level.nodes() ? level.address + (node + 1) * bytes : no_address);

  std::vector<ChunkTable::Location> children;
  if (level.height == 0) children = tree.places(first, count);
  for (std::int64_t c = 0; c < count; ++c) {
    if (level.height > 0)
      children.push_back({level.address - (level.children - first - c) * bytes, 0});
    append_key(tree, (first + c) * level.chunks_per_child, children[c].bytes);
    append(children[c].address);
  }
  append_key(tree, (first + count) * level.chunks_per_child, 0);
  buffer_.resize(start + bytes);
}

std::int64_t ChunkTreeWriter::add(const Shape& sizes, const Shape& chunk,
                                  std::int64_t element_bytes, Places places) {
  constexpr std::size_t buffer_bytes = 1 << 20;
  const Tiling chunks(sizes, chunk);
  const Tree tree{places, chunks.count(), chunks.counts(), chunk, element_bytes};
  Level level{0, tree.chunks, 1, written_end_ + std::ssize(buffer_)};
  for (;;) {
    for (std::int64_t node = 0; node < level.nodes(); ++node) {
      append_node(tree, level, node);
      if (buffer_.size() >= buffer_bytes) flush();
    }
    if (level.nodes() == 1) return level.address;
    level = {static_cast<std::uint8_t>(level.height + 1), level.nodes(),
             level.chunks_per_child * node_children, written_end_ + std::ssize(buffer_)};
  }
}

std::int64_t ChunkTreeWriter::flush() {
  file_.write_at(written_end_, buffer_.data(), buffer_.size());
  written_end_ += std::ssize(buffer_);
  buffer_.clear();
  return written_end_;
}

}  // namespace kindling::detail::h5

// HDF5's index of a dataset's chunks: the version 1 B-tree of its File Format Specification.

#pragma once

#include <vector>

#include "job/chunk_table.hpp"

namespace kindling::detail::h5 {

/// Appends trees to a file. All the chunks are known and in order, so every node is written once,
/// and memory does not grow with their number.
class ChunkTreeWriter {
 public:
  ChunkTreeWriter(const PosixFile& file, std::int64_t end, const ChunkTable& table)
      : file_(file), table_(table), written_end_(end) {}

  /// Returns the address of its root.
  std::int64_t add(std::size_t entry, const Shape& sizes, const Shape& chunk,
                   std::int64_t element_bytes);
  /// Writes what is still buffered, and returns the file's new end.
  std::int64_t flush();

 private:
  struct Tree;
  struct Level;

  template <class T>
  void append(T value);
  void append_key(const Tree& tree, std::int64_t chunk, std::int64_t stored_bytes);
  void append_node(const Tree& tree, const Level& level, std::int64_t node);

  const PosixFile& file_;
  const ChunkTable& table_;
  std::int64_t written_end_;
  std::vector<std::byte> buffer_;
};

}  // namespace kindling::detail::h5

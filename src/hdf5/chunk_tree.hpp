// HDF5's index of a dataset's chunks: the version 1 B-tree of its File Format Specification.

#pragma once

#include <vector>

#include "job/chunk_table.hpp"

namespace kindling::detail::h5 {

/// Appends trees to a file. All the chunks are known and in order, so every node is written once,
/// and memory does not grow with their number.
class ChunkTreeWriter {
 public:
  ChunkTreeWriter(const PosixFile& file, std::int64_t end) : file_(file), written_end_(end) {}

  /// Gives the places of `count` of a dataset's chunks, from number `first` on.
  using Places =
      FunctionRef<std::vector<ChunkTable::Location>(std::int64_t first, std::int64_t count)>;
  /// Returns the address of its root.
  std::int64_t add(const Shape& sizes, const Shape& chunk, std::int64_t element_bytes,
                   Places places);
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
  std::int64_t written_end_;
  std::vector<std::byte> buffer_;
};

}  // namespace kindling::detail::h5

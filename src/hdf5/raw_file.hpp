// The two fields of an HDF5 file that must change when chunks are added without the library.

#pragma once

#include "core/files.hpp"

namespace kindling::detail::h5 {

/// A file in the form of the HDF5 File Format Specification that Kindling creates: a superblock of
/// version 0, layout messages of version 3, and object headers of version 1 or, for a dataset with
/// many attributes, version 2. Any other form is a SystemError.
class RawFile {
 public:
  explicit RawFile(const PosixFile& file);

  /// The "end of file address": HDF5 reads nothing beyond it, and cuts off what lies there.
  std::int64_t end() const;
  void set_end(std::int64_t end) const;
  /// Points the chunked dataset whose object header is at `header` to the root of its B-tree.
  void set_chunk_tree(std::int64_t header, std::int64_t root) const;

 private:
  template <class T>
  T read(std::int64_t address) const;
  void expect(bool holds, const char* what) const;
  /// The address of a header message. In a header of version 2, a checksum follows the block that
  /// holds it.
  struct Message {
    std::int64_t address;
    std::int64_t block = 0;
    std::int64_t block_bytes = 0;
  };
  Message layout_in_version_1(std::int64_t header) const;
  Message layout_in_version_2(std::int64_t header) const;

  const PosixFile& file_;
};

}  // namespace kindling::detail::h5

// Moving a matrix of strided elements into cache as consecutive ones, and back.

#pragma once

#include <cstddef>
#include <kindling/tensor/dtype.hpp>

#include "backend/writing.hpp"

namespace kindling::detail {

/// A matrix in host memory. Strides are in elements.
struct Matrix {
  std::byte* data;
  DType dtype;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;

  bool operator==(const Matrix&) const = default;
  std::int64_t count() const { return rows * columns; }
  bool is_consecutive() const {
    return (columns == 1 || column_stride == 1) && (rows == 1 || row_stride == columns);
  }
};

/// Room for a matrix, which must fit both in its own dtype and in the one that it is held in.
class Panel {
 public:
  static constexpr std::int64_t bytes = 16 << 10;

  /// The matrix's elements, row-major in `dtype`. They are copied only if need be, and not again
  /// for the same matrix, which a broadcast asks for many times.
  const void* read(const Matrix& from, DType dtype);

  /// Where best to make such elements for `write`, which may be their final place.
  void* place_for(const Matrix& to, DType dtype, Stores stores);
  void write(const Matrix& to, const void* values, DType dtype, Stores stores);

 private:
  alignas(64) std::byte held_[bytes];
  alignas(64) std::byte in_own_dtype_[bytes];
  Matrix last_read_{};
};

}  // namespace kindling::detail

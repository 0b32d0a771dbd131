// Converting host elements between dtypes and layouts, through small buffers that stay in cache.

#pragma once

#include <cstddef>
#include <cstdint>
#include <kindling/core/dtype.hpp>
#include <kindling/core/tensor.hpp>

#include "backend/memory.hpp"
#include "backend/threads.hpp"

namespace kindling::detail {

/// Does what convert() does for each element. The caller must be in StandardFloatMode, and the
/// arrays must not overlap.
void convert_run(DType to_dtype, void* to, DType from_dtype, const void* from, std::int64_t count);

/// A matrix in host memory. Strides are in elements.
struct Matrix {
  std::byte* data;
  DType dtype;
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;

  std::int64_t count() const { return rows * columns; }
  bool is_consecutive() const {
    return (columns == 1 || column_stride == 1) && (rows == 1 || row_stride == columns);
  }
};

/// A buffer for a matrix, which must fit both in its own dtype and in the one that it is converted
/// to.
class CacheBuffer {
 public:
  static constexpr std::int64_t bytes = 16 << 10;

  /// Gives the matrix's elements in row-major order and in `dtype`. They are copied only if they
  /// must be.
  const void* read(const Matrix& from, DType dtype);

  /// Gives the best place to make such elements for `write`, which may be their final place.
  void* place_for(const Matrix& to, DType dtype, Stores stores);
  void write(const Matrix& to, const void* values, DType dtype, Stores stores);

 private:
  alignas(64) std::byte held_[bytes];
  alignas(64) std::byte in_own_dtype_[bytes];
};

/// Host memory, and the dtype in which a kernel reads or writes it.
struct Mapped {
  Memory memory;
  DType as;
};

/// `out` may be `a`, but overlaps nothing in any other way.
using RunKernel = FunctionRef<void(void* out, const void* a, const void* b, std::int64_t count)>;

/// Runs a kernel for consecutive elements over memory of any strides and dtypes. The inputs are
/// broadcast to `out`, and a kernel of one input is given it twice. Without a kernel, `a` is
/// copied.
void map_runs(const Label& label, ExecSpace exec_space, const Mapped& out, const Mapped& a,
              const Mapped& b, const RunKernel* kernel);

}  // namespace kindling::detail

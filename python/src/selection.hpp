// An index as NumPy spells it, applied to anything that can give a box.

#pragma once

#include "core/utility.hpp"
#include "module.hpp"

namespace kindling::python {

/// Fills a tensor with the box that starts at the offset.
using FillBox = detail::FunctionRef<void(const Tensor& out, const Shape& offset)>;

class Selection {
 public:
  /// Integers, slices, one Ellipsis and None, after perhaps a list or an array of row numbers.
  Selection(const Shape& sizes, nb::handle index);

  /// The row numbers, if the index is nothing but whole rows.
  std::optional<Tensor> whole_rows() const;
  const Shape& result_sizes() const { return result_sizes_; }

  /// Gives the selected elements in a new host tensor, reading little besides them. It needs no
  /// GIL. Rows within one chunk of `chunk_rows` are read together.
  Tensor gather(DType dtype, FillBox fill, std::int64_t chunk_rows = 1) const;
  /// The same elements of a tensor, without a copy.
  Tensor view_of(const Tensor& tensor) const;

 private:
  void gather_rows(const Tensor& out, FillBox fill, std::int64_t chunk_rows) const;
  void take_rows(nb::handle rows);
  void take_slice(nb::handle slice);
  void take_one(nb::handle place);
  void take(std::int64_t start, std::int64_t step, std::int64_t count);

  Shape sizes_;
  /// These have an entry for each dimension of the whole tensor. All steps are positive, and the
  /// dimensions that had a negative one are in `reversed_`.
  Shape start_, step_, count_;
  Shape reversed_;
  Shape result_sizes_;
  std::optional<Tensor> rows_;
};

}  // namespace kindling::python

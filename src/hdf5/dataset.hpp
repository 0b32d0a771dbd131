// A numeric dataset.

#pragma once

#include <string>

#include "hdf5/handle.hpp"
#include "job/slabs.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {

/// An open numeric dataset, whoever wrote it.
class Dataset {
 public:
  /// Throws Error if there is none of that name.
  Dataset(hid_t group, const std::string& name);

  hid_t id() const { return handle_; }
  const Shape& sizes() const { return sizes_; }
  DType dtype() const { return dtype_; }
  /// Whether nothing is stored, so that every element is the fill value.
  bool is_unwritten() const;
  std::optional<Shape> chunk() const;
  /// Slabs of about `bytes` that cut no chunk in two.
  Slabs slabs(std::int64_t bytes) const;

  /// `values` is row-major, in host memory, and less than 2 GiB.
  void read(const Box& box, void* values) const;
  Scalar read_one(const Shape& index) const;
  /// The bits of the first element, which in an unwritten dataset are those of all.
  RawElement first_element() const;
  void write(const Box& box, const void* values, hid_t transfer) const;
  /// After writing, to learn of an error in what HDF5 had buffered.
  void close() { handle_.close_dataset(); }
  /// Takes part in a collective write.
  void write_nothing(hid_t transfer) const;

 private:
  h5::Handle selection(const Box& box) const;
  void write_selection(hid_t memory, hid_t file, const void* values, hid_t transfer) const;

  std::string name_;
  h5::Handle handle_;
  h5::Handle type_;
  Shape sizes_;
  DType dtype_ = float32;
};

}  // namespace kindling::detail

// Reads and writes boxes of a dataset.

#include "hdf5/dataset.hpp"

#include <cstring>

#include "base/fail.hpp"
#include "base/names.hpp"
#include "hdf5/listing.hpp"
#include "hdf5/types.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {

using h5::check;
using h5::Handle;

Dataset::Dataset(hid_t group, const std::string& name) : name_(name) {
  const hid_t id = H5Dopen2(group, name.c_str(), H5P_DEFAULT);
  if (id < 0) {
    // After a fault of the file system, a search could enter a collective call on this rank alone.
    const std::string cause = h5::last_cause();
    if (h5::last_failure_was_io())
      throw SystemError(concat("cannot open ", in_quotes(name), ": ", cause));
    const std::vector<std::string> present = list_datasets(group).numeric;
    throw Error(unknown_name("dataset", name,
                             std::vector<std::string_view>(present.begin(), present.end())));
  }
  handle_ = {id, "open a dataset"};
  const auto dtype = h5::numeric_dtype(id);
  if (!dtype) fail(name, "the dataset does not hold numbers");
  dtype_ = *dtype;
  type_ = h5::type_of(dtype_);
  hsize_t extents[H5S_MAX_RANK];
  const int rank =
      H5Sget_simple_extent_dims(Handle(H5Dget_space(id), "read a shape"), extents, nullptr);
  check(rank, "read a shape");
  sizes_ = std::span(extents, rank);
  checked_bytes(name, sizes_, dtype_);
}

bool Dataset::is_unwritten() const {
  const Handle creation(H5Dget_create_plist(handle_), "read a layout");
  const H5D_layout_t layout = H5Pget_layout(creation);
  return (layout == H5D_CONTIGUOUS || layout == H5D_CHUNKED) &&
         H5Pget_external_count(creation) == 0 && H5Dget_storage_size(handle_) == 0;
}

std::optional<Shape> Dataset::chunk() const {
  const Handle creation(H5Dget_create_plist(handle_), "read a layout");
  hsize_t extents[H5S_MAX_RANK];
  if (H5Pget_layout(creation) != H5D_CHUNKED ||
      H5Pget_chunk(creation, H5S_MAX_RANK, extents) != std::ssize(sizes_))
    return std::nullopt;
  return Shape(std::span(extents, sizes_.size()));
}

Slabs Dataset::slabs(std::int64_t bytes) const {
  constexpr std::int64_t largest_whole_chunk = std::int64_t{32} << 20;
  const std::int64_t width = element_size(dtype_);
  const auto shape = chunk();
  if (shape && product(*shape) > 0 && product(*shape) <= largest_whole_chunk / width) {
    // HDF5 keeps kilobytes for each chunk that a read touches.
    const std::int64_t most = std::min(bytes / width, product(*shape) * 1024);
    return Slabs::boxes(sizes_, box_of_chunks(sizes_, *shape, most));
  }
  return Slabs::runs(sizes_, bytes / width);
}

Handle Dataset::selection(const Box& box) const {
  Handle space = h5::space_of(sizes_);
  if (sizes_.empty()) return space;
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, h5::dimensions(box.offset).data(), nullptr,
                            h5::dimensions(box.extent).data(), nullptr),
        "select a box");
  return space;
}

void Dataset::read(const Box& box, void* values) const {
  const std::int64_t count = product(box.extent);
  if (count == 0) return;
  // Where nothing is stored and there is no fill value, HDF5 leaves the buffer as it is.
  std::memset(values, 0, count * element_size(dtype_));
  check(H5Dread(handle_, type_, h5::space_of(box.extent), selection(box), H5P_DEFAULT, values),
        "read " + in_quotes(name_));
}

Scalar Dataset::read_one(const Shape& index) const {
  RawElement element{};
  read({index, Shape::filled(index.size(), 1)}, &element);
  // A damaged bool may be neither 0 nor 1.
  return load_scalar(dtype_ == bool_ && element.words[0] > 1 ? uint8 : dtype_, &element);
}

RawElement Dataset::first_element() const {
  RawElement element{};
  read({Shape::filled(sizes_.size(), 0), Shape::filled(sizes_.size(), 1)}, &element);
  return element;
}

void Dataset::write(const Box& box, const void* values, hid_t transfer) const {
  // A flat memory space would make writing to chunks 25 times slower.
  write_selection(h5::space_of(box.extent), selection(box), values, transfer);
}

void Dataset::write_nothing(hid_t transfer) const {
  const Handle nothing = h5::space_of(sizes_);
  check(H5Sselect_none(nothing), "select nothing");
  const RawElement unread{};
  write_selection(nothing, nothing, &unread, transfer);
}

void Dataset::write_selection(hid_t memory, hid_t file, const void* values, hid_t transfer) const {
  errno = 0;
  if (H5Dwrite(handle_, type_, memory, file, transfer, values) >= 0) return;
  // MPI-IO's own text for these is only "input/output error", or nothing.
  const int code = errno;
  const bool is_telling =
      code == ENOSPC || code == EDQUOT || code == EFBIG || code == EIO || code == EROFS;
  throw SystemError(concat("cannot write ", in_quotes(name_), ": ",
                           is_telling ? std::strerror(code) : h5::last_cause()));
}

}  // namespace kindling::detail

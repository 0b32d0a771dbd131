#include "io/dataset.hpp"

#include <cstring>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"
#include "core/strides.hpp"

namespace kindling::detail {
namespace {

using h5::check;
using h5::Handle;

std::optional<DType> numeric_dtype(hid_t dataset) {
  if (H5Sget_simple_extent_type(Handle(H5Dget_space(dataset), "read a shape")) == H5S_NULL)
    return std::nullopt;
  return h5::dtype_for(Handle(H5Dget_type(dataset), "read a type"));
}

std::vector<std::string> hard_links(hid_t group) {
  std::vector<std::string> names;
  const auto collect = [](hid_t, const char* name, const H5L_info_t* link, void* all) -> herr_t {
    if (link->type == H5L_TYPE_HARD)
      static_cast<std::vector<std::string>*>(all)->emplace_back(name);
    return 0;
  };
  if (H5Lvisit(group, H5_INDEX_NAME, H5_ITER_INC, collect, &names) < 0) {
    throw Error("the file is damaged: " + h5::last_cause());
  }
  return names;
}

}  // namespace

Dataset::Dataset(hid_t group, const std::string& name) : name_(name) {
  const hid_t id = H5Dopen2(group, name.c_str(), H5P_DEFAULT);
  if (id < 0) {
    const std::vector<std::string> present = list_datasets(group).numeric;
    throw Error(unknown_name("dataset", name,
                             std::vector<std::string_view>(present.begin(), present.end())));
  }
  handle_ = {id, "open a dataset"};
  const auto dtype = numeric_dtype(id);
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

Tiling Dataset::tiling(std::int64_t bytes) const {
  constexpr std::int64_t largest_whole_chunk = std::int64_t{32} << 20;
  const Handle creation(H5Dget_create_plist(handle_), "read a layout");
  hsize_t extents[H5S_MAX_RANK];
  const std::int64_t width = element_size(dtype_);
  if (H5Pget_layout(creation) == H5D_CHUNKED &&
      H5Pget_chunk(creation, H5S_MAX_RANK, extents) == std::ssize(sizes_)) {
    const Shape chunk = std::span(extents, sizes_.size());
    // HDF5 keeps kilobytes for each chunk that a read touches.
    const std::int64_t most = std::min(bytes / width, product(chunk) * 1024);
    if (product(chunk) > 0 && product(chunk) <= largest_whole_chunk / width) {
      return Tiling::boxes(sizes_, tile_of_chunks(sizes_, chunk, most));
    }
  }
  return Tiling::runs(sizes_, bytes / width);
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

void Dataset::write(const Box* box, const void* values, hid_t transfer) const {
  // A flat memory space would make writing to chunks 25 times slower.
  const Handle memory = h5::space_of(box != nullptr ? box->extent : sizes_);
  const Handle file = box != nullptr ? selection(*box) : h5::space_of(sizes_);
  if (box == nullptr) check(H5Sselect_none(memory) | H5Sselect_none(file), "select nothing");
  errno = 0;
  if (H5Dwrite(handle_, type_, memory, file, transfer, values) >= 0) return;
  // MPI-IO's own text for these is only "input/output error", or nothing.
  const int code = errno;
  const bool is_telling =
      code == ENOSPC || code == EDQUOT || code == EFBIG || code == EIO || code == EROFS;
  throw SystemError(concat("cannot write ", in_quotes(name_), ": ",
                           is_telling ? std::strerror(code) : h5::last_cause()));
}

Listing list_datasets(hid_t group) {
  Listing listing;
  for (const std::string& name : hard_links(group)) {
    const Handle object(H5Oopen(group, name.c_str(), H5P_DEFAULT), "open " + in_quotes(name));
    if (H5Iget_type(object) == H5I_DATASET) {
      (numeric_dtype(object) ? listing.numeric : listing.other_datasets).push_back(name);
    } else if (h5::text(object, "layout").value_or("").starts_with("sparse_")) {
      listing.sparse_groups.push_back(name);
    }
  }
  return listing;
}

Handle open_known_format(const std::string& path) {
  Handle file = h5::open_to_read(path);
  const auto version = h5::integers(file, "kindling_format");
  if (version && !version->empty() && (*version)[0] > format_version) {
    fail(path, "its format is version ", (*version)[0], ", and this Kindling reads up to ",
         format_version);
  }
  return file;
}

}  // namespace kindling::detail

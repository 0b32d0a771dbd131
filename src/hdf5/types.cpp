// Makes HDF5 types and dataspaces, and recognises the types of others.

#include "hdf5/types.hpp"

#include <span>

namespace kindling::detail::h5 {
namespace {

Handle half_type(std::size_t exponent_bits) {
  Handle type = copy_of(H5T_IEEE_F32LE);
  const std::size_t mantissa_bits = 15 - exponent_bits;
  // HDF5 refuses a precision that the fields do not yet fit.
  check(H5Tset_fields(type, 15, mantissa_bits, exponent_bits, 0, mantissa_bits), "make a type");
  check(H5Tset_precision(type, 16), "make a type");
  check(H5Tset_size(type, 2), "make a type");
  check(H5Tset_ebias(type, (1U << (exponent_bits - 1)) - 1), "make a type");
  return type;
}

Handle bool_type() {
  Handle type(H5Tenum_create(H5T_STD_I8LE), "make a type");
  const std::int8_t values[] = {0, 1};
  check(H5Tenum_insert(type, "FALSE", values), "make a type");
  check(H5Tenum_insert(type, "TRUE", values + 1), "make a type");
  return type;
}

struct PartNames {
  const char* real;
  const char* imaginary;
};

/// The names of a complex number's parts in h5py (and Kindling), in MATLAB, and among FFTW's users.
constexpr PartNames known_part_names[] = {{"r", "i"}, {"real", "imag"}, {"re", "im"}};

Handle complex_type(DType dtype, const PartNames& names) {
  Handle type(H5Tcreate(H5T_COMPOUND, element_size(dtype)), "make a type");
  const Handle part = type_of(real_dtype(dtype));
  check(H5Tinsert(type, names.real, 0, part), "make a type");
  check(H5Tinsert(type, names.imaginary, element_size(dtype) / 2, part), "make a type");
  return type;
}

bool has_two_members(hid_t type, const char* first, const char* second) {
  return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, first) >= 0 &&
         H5Tget_member_index(type, second) >= 0;
}

const PartNames* part_names_of(hid_t compound) {
  for (const PartNames& names : known_part_names) {
    if (has_two_members(compound, names.real, names.imaginary)) return &names;
  }
  return nullptr;
}

std::optional<DType> complex_dtype(hid_t compound) {
  if (part_names_of(compound) == nullptr) return std::nullopt;
  DType dtype = complex64;
  for (const unsigned member : {0U, 1U}) {
    const Handle part(H5Tget_member_type(compound, member), "read a type");
    const H5T_class_t kind = H5Tget_class(part);
    if (kind != H5T_FLOAT && kind != H5T_INTEGER) return std::nullopt;
    if (H5Tget_size(part) > (kind == H5T_FLOAT ? 4U : 2U)) dtype = complex128;
  }
  return dtype;
}

std::optional<DType> integer_dtype(std::size_t bytes, bool has_no_sign) {
  for (const DType dtype : all_dtypes) {
    if (is_integer(dtype) && is_unsigned(dtype) == has_no_sign &&
        static_cast<std::size_t>(element_size(dtype)) >= bytes)
      return dtype;
  }
  return std::nullopt;
}

DType float_dtype(hid_t type) {
  if (H5Tget_size(type) > 4) return float64;
  if (H5Tget_size(type) == 2 && H5Tget_ebias(type) == 15) return float16;
  return H5Tget_size(type) == 2 && H5Tget_ebias(type) == 127 ? bfloat16 : float32;
}

}  // namespace

Handle copy_of(hid_t type) { return {H5Tcopy(type), "make a type"}; }

Handle type_of(DType dtype) {
  if (dtype == bool_) return bool_type();
  if (is_complex(dtype)) return complex_type(dtype, known_part_names[0]);
  if (dtype == float16 || dtype == bfloat16) return half_type(dtype == float16 ? 5 : 8);
  if (is_floating_point(dtype)) return copy_of(dtype == float32 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
  const hid_t integers[] = {H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE,
                            H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE};
  return copy_of(integers[static_cast<int>(dtype) - static_cast<int>(uint8)]);
}

Handle memory_type(hid_t stored, DType dtype) {
  if (is_complex(dtype)) return complex_type(dtype, *part_names_of(stored));
  if (H5Tget_class(stored) != H5T_BITFIELD) return type_of(dtype);
  const hid_t bitfields[] = {H5T_STD_B8LE, H5T_STD_B16LE, H5T_STD_B32LE, H5T_STD_B64LE};
  return copy_of(bitfields[static_cast<int>(dtype) - static_cast<int>(uint8)]);
}

std::optional<DType> dtype_for(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_FLOAT:
      return float_dtype(type);
    case H5T_INTEGER:
      return integer_dtype(H5Tget_size(type), H5Tget_sign(type) == H5T_SGN_NONE);
    case H5T_BITFIELD:
      return integer_dtype(H5Tget_size(type), true);
    case H5T_ENUM:
      if (has_two_members(type, "FALSE", "TRUE")) return bool_;
      return dtype_for(Handle(H5Tget_super(type), "read a type"));
    case H5T_COMPOUND:
      return complex_dtype(type);
    default:
      return std::nullopt;
  }
}

std::vector<hsize_t> dimensions(const Shape& sizes) { return {sizes.begin(), sizes.end()}; }

Handle space_of(const Shape& sizes) {
  if (sizes.empty()) return {H5Screate(H5S_SCALAR), "make a dataspace"};
  return {H5Screate_simple(static_cast<int>(sizes.size()), dimensions(sizes).data(), nullptr),
          "make a dataspace"};
}

Shape sizes_of(hid_t space) {
  hsize_t extents[H5S_MAX_RANK];
  const int rank = H5Sget_simple_extent_dims(space, extents, nullptr);
  check(rank, "read a shape");
  return Shape(std::span(extents, rank));
}

std::optional<DType> numeric_dtype(hid_t dataset) {
  if (H5Sget_simple_extent_type(Handle(H5Dget_space(dataset), "read a shape")) == H5S_NULL)
    return std::nullopt;
  return dtype_for(Handle(H5Dget_type(dataset), "read a type"));
}

Box bounds_of(hid_t selection, const Shape& sizes) {
  std::vector<hsize_t> first(sizes.size());
  std::vector<hsize_t> last(sizes.size());
  check(H5Sget_select_bounds(selection, first.data(), last.data()), "read a mapping");
  Box box{Shape(std::span(first)), sizes};
  for (std::size_t d = 0; d < sizes.size(); ++d)
    box.extent[d] =
        static_cast<std::int64_t>(std::min<hsize_t>(last[d], sizes[d] - 1)) + 1 - box.offset[d];
  return box;
}

Handle selection_of(const Shape& sizes, const Box& box) {
  Handle space = space_of(sizes);
  if (sizes.empty()) return space;
  check(H5Sselect_hyperslab(space, H5S_SELECT_SET, dimensions(box.offset).data(), nullptr,
                            dimensions(box.extent).data(), nullptr),
        "select a box");
  return space;
}

}  // namespace kindling::detail::h5

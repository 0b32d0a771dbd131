#include "io/h5.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "core/element.hpp"
#include "core/fail.hpp"
#include "core/names.hpp"

namespace kindling::detail::h5 {
namespace {

Handle copy_of(hid_t type) { return {H5Tcopy(type), "make a type"}; }

Handle half_type(std::size_t exponent_bits) {
  Handle type = copy_of(H5T_IEEE_F32LE);
  const std::size_t mantissa_bits = 15 - exponent_bits;
  check(H5Tset_fields(type, 15, mantissa_bits, exponent_bits, 0, mantissa_bits) |
            H5Tset_precision(type, 16),
        "make a type");
  check(H5Tset_size(type, 2) | H5Tset_ebias(type, (1U << (exponent_bits - 1)) - 1), "make a type");
  return type;
}

Handle bool_type() {
  Handle type(H5Tenum_create(H5T_STD_I8LE), "make a type");
  const std::int8_t values[] = {0, 1};
  check(H5Tenum_insert(type, "FALSE", values), "make a type");
  check(H5Tenum_insert(type, "TRUE", values + 1), "make a type");
  return type;
}

Handle complex_type(DType dtype) {
  Handle type(H5Tcreate(H5T_COMPOUND, element_size(dtype)), "make a type");
  const Handle part = type_of(real_dtype(dtype));
  check(H5Tinsert(type, "r", 0, part), "make a type");
  check(H5Tinsert(type, "i", element_size(dtype) / 2, part), "make a type");
  return type;
}

bool has_two_members(hid_t type, const char* first, const char* second) {
  return H5Tget_nmembers(type) == 2 && H5Tget_member_index(type, first) >= 0 &&
         H5Tget_member_index(type, second) >= 0;
}

DType float_dtype(hid_t type) {
  if (H5Tget_size(type) > 4) return float64;
  if (H5Tget_size(type) == 2 && H5Tget_ebias(type) == 15) return float16;
  return H5Tget_size(type) == 2 && H5Tget_ebias(type) == 127 ? bfloat16 : float32;
}

void write_attribute(hid_t object, const char* name, hid_t type, const Shape& sizes,
                     const void* value) {
  const Handle attribute(
      H5Aexists(object, name) > 0
          ? H5Aopen(object, name, H5P_DEFAULT)
          : H5Acreate2(object, name, type, space_of(sizes), H5P_DEFAULT, H5P_DEFAULT),
      "create an attribute");
  check(H5Awrite(attribute, type, value), "write an attribute");
}

struct Attribute {
  Handle handle;
  Handle type;
  hssize_t count = -1;

  Attribute(hid_t object, const char* name, H5T_class_t wanted) {
    if (H5Aexists(object, name) <= 0) return;
    handle = {H5Aopen(object, name, H5P_DEFAULT), "open an attribute"};
    type = {H5Aget_type(handle), "read an attribute"};
    if (H5Tget_class(type) == wanted)
      count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(handle), "read an attribute"));
  }
};

}  // namespace

Quiet::Quiet() {
  H5Eget_auto2(H5E_DEFAULT, &handler_, &data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Quiet::~Quiet() { H5Eset_auto2(H5E_DEFAULT, handler_, data_); }

std::string last_cause() {
  std::string cause;
  const auto keep_first = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    auto& kept = *static_cast<std::string*>(text);
    if (kept.empty() && error->desc != nullptr) kept = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  // A failed system call comes with a page of detail, of which this is the part that people need.
  const std::string marker = "error message = '";
  if (const auto at = cause.find(marker); at != std::string::npos) {
    cause.erase(0, at + marker.size());
    cause.resize(std::min(cause.size(), cause.find('\'')));
  }
  return cause.substr(0, cause.find('\n'));
}

void check(std::int64_t status, std::string_view action) {
  if (status < 0) throw SystemError(concat("cannot ", action, ": ", last_cause()));
}

Handle properties(hid_t list_class) { return {H5Pcreate(list_class), "make a property list"}; }

Handle file_access() {
  Handle access = properties(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERS_MINOR == 10 && H5_VERS_RELEASE >= 7)
  check(H5Pset_file_locking(access, false, true), "turn locking off");
#endif
  return access;
}

Handle open_to_read(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0)
    fail(path, std::strerror(errno));
  if (!S_ISREG(status.st_mode)) fail(path, "not a regular file");
  const Handle settings = file_access();
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, settings);
  if (file < 0) fail(path, "not a whole HDF5 file (", last_cause(), ')');
  return {file, "open"};
}

Handle type_of(DType dtype) {
  if (dtype == bool_) return bool_type();
  if (is_complex(dtype)) return complex_type(dtype);
  if (dtype == float16 || dtype == bfloat16) return half_type(dtype == float16 ? 5 : 8);
  if (is_floating_point(dtype)) return copy_of(dtype == float32 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE);
  const hid_t integers[] = {H5T_STD_U8LE, H5T_STD_U16LE, H5T_STD_U32LE, H5T_STD_U64LE,
                            H5T_STD_I8LE, H5T_STD_I16LE, H5T_STD_I32LE, H5T_STD_I64LE};
  return copy_of(integers[static_cast<int>(dtype) - static_cast<int>(uint8)]);
}

std::optional<DType> dtype_for(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_FLOAT:
      return float_dtype(type);
    case H5T_INTEGER:
      for (const DType dtype : all_dtypes) {
        if (is_integer(dtype) && is_unsigned(dtype) == (H5Tget_sign(type) == H5T_SGN_NONE) &&
            static_cast<std::size_t>(element_size(dtype)) >= H5Tget_size(type))
          return dtype;
      }
      return std::nullopt;
    case H5T_ENUM:
      if (has_two_members(type, "FALSE", "TRUE")) return bool_;
      return dtype_for(Handle(H5Tget_super(type), "read a type"));
    case H5T_COMPOUND:
      if (!has_two_members(type, "r", "i") || H5Tget_member_class(type, 0) != H5T_FLOAT)
        return std::nullopt;
      return H5Tget_size(type) <= 8 ? complex64 : complex128;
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

void set_text(hid_t object, const char* name, const std::string& text) {
  const Handle type = copy_of(H5T_C_S1);
  check(H5Tset_size(type, H5T_VARIABLE) | H5Tset_cset(type, H5T_CSET_UTF8), "make a type");
  const char* letters = text.c_str();
  write_attribute(object, name, type, {}, static_cast<const void*>(&letters));
}

void set_fixed_text(hid_t object, const char* name, const std::string& text) {
  const Handle type = copy_of(H5T_C_S1);
  check(H5Tset_size(type, text.size()) | H5Tset_strpad(type, H5T_STR_NULLPAD), "make a type");
  write_attribute(object, name, type, {}, text.data());
}

void set_integers(hid_t object, const char* name, const Shape& sizes, const std::int64_t* values) {
  write_attribute(object, name, H5T_STD_I64LE, sizes, values);
}

std::optional<std::string> text(hid_t object, const char* name) {
  const Attribute attribute(object, name, H5T_STRING);
  if (attribute.count != 1) return std::nullopt;
  if (H5Tis_variable_str(attribute.type) <= 0) {
    std::string fixed(H5Tget_size(attribute.type), '\0');
    check(H5Aread(attribute.handle, attribute.type, fixed.data()), "read an attribute");
    return fixed.substr(0, fixed.find('\0'));
  }
  char* letters = nullptr;
  check(H5Aread(attribute.handle, attribute.type, static_cast<void*>(&letters)),
        "read an attribute");
  std::string copy = letters != nullptr ? letters : "";
  H5free_memory(letters);
  return copy;
}

std::optional<Shape> integers(hid_t object, const char* name) {
  const Attribute attribute(object, name, H5T_INTEGER);
  if (attribute.count < 0 || attribute.count > max_rank) return std::nullopt;
  Shape values = Shape::filled(attribute.count, 0);
  check(H5Aread(attribute.handle, H5T_NATIVE_INT64, values.data()), "read an attribute");
  return values;
}

std::string library_version() {
  unsigned part[3] = {};
  H5get_libversion(part, part + 1, part + 2);
  return concat(part[0], '.', part[1], '.', part[2]);
}

}  // namespace kindling::detail::h5

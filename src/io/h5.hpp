#pragma once

// Owners and checked calls for HDF5's C interface.

#include <hdf5.h>

#include <kindling/core/dtype.hpp>
#include <kindling/core/shape.hpp>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace kindling::detail::h5 {

/// Keeps HDF5 from printing its error stack, and then restores the application's handler.
class Quiet {
 public:
  Quiet();
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;
  ~Quiet();

 private:
  H5E_auto2_t handler_ = nullptr;
  void* data_ = nullptr;
};

/// The most specific line of HDF5's error stack.
std::string last_cause();

/// Throws SystemError "cannot ACTION: cause" for a negative status.
void check(std::int64_t status, std::string_view action);

class Handle {
 public:
  Handle() = default;
  /// Checks `id` as the result of `action`.
  Handle(hid_t id, std::string_view action) : id_(id) { check(id, action); }
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, -1)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  /// Closing a file writes to it, so it must be checked, which a destructor cannot do.
  void close_file() { check(H5Fclose(std::exchange(id_, -1)), "close the file"); }
  /// For a file whose collective close could wait for ever.
  void abandon() { id_ = -1; }

 private:
  hid_t id_ = -1;
};

Handle properties(hid_t list_class);
/// Without HDF5's own locking, which some parallel file systems refuse.
Handle file_access();
/// Read-only, with the serial driver. A missing, foreign or truncated file is an Error.
Handle open_to_read(const std::string& path);

Handle type_of(DType dtype);
/// The dtype that holds the values of a numeric HDF5 type.
std::optional<DType> dtype_for(hid_t type);

std::vector<hsize_t> dimensions(const Shape& sizes);
Handle space_of(const Shape& sizes);

/// A variable-length UTF-8 string.
void set_text(hid_t object, const char* name, const std::string& text);
/// A fixed-length string, which can later be overwritten without moving a byte of the file.
void set_fixed_text(hid_t object, const char* name, const std::string& text);
void set_integers(hid_t object, const char* name, const Shape& sizes, const std::int64_t* values);
/// Nothing if the attribute is missing or of another kind.
std::optional<std::string> text(hid_t object, const char* name);
std::optional<Shape> integers(hid_t object, const char* name);

std::string library_version();

}  // namespace kindling::detail::h5

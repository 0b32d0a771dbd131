// Owners and checked calls for HDF5's C interface.

#pragma once

#include <hdf5.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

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

/// Whether the error stack blames reading or writing, as opposed to what was asked.
bool last_failure_was_io();

/// Whether a system call failed, as opposed to HDF5 finding fault with what it had read.
bool last_failure_was_of_system();

/// Throws SystemError "cannot ACTION: cause" for a negative status.
void check(std::int64_t status, std::string_view action);

/// Calls one of HDF5's functions that return a text's length, and fill a buffer if they are given
/// one.
template <class Getter>
std::string text_from(const Getter& get) {
  const std::int64_t length = get(nullptr, 0);
  check(length, "read a name");
  std::string text(length, '\0');
  check(get(text.data(), text.size() + 1), "read a name");
  return text;
}

class Handle {
 public:
  Handle() = default;
  /// Checks `id` as the result of `action`.
  Handle(hid_t id, std::string_view action) : id_(id) { check(id, action); }
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }
  /// Closing a file writes to it, so it must be checked, which a destructor cannot do.
  void close_file() { check(H5Fclose(std::exchange(id_, H5I_INVALID_HID)), "close the file"); }
  /// The same for a dataset, whose values HDF5 may have buffered.
  void close_dataset() { check(H5Dclose(std::exchange(id_, H5I_INVALID_HID)), "write a dataset"); }
  /// Gives up a file without closing it, where its collective close could wait for ever.
  void abandon() { id_ = H5I_INVALID_HID; }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

Handle properties(hid_t list_class);
/// File access properties without HDF5's own locking, which some parallel file systems refuse.
Handle file_access();
/// The same for writing, in the format that every release of HDF5 reads. It has no timestamps, and
/// no mark of being open that a killed job would leave set.
Handle access_to_write();
/// Properties for opening datasets and groups, so that files behind external links get
/// `file_access` too.
Handle link_access();
/// Opens a file read-only with the serial driver. A missing, foreign or truncated file is an Error.
Handle open_to_read(const std::string& path);

std::string library_version();

}  // namespace kindling::detail::h5

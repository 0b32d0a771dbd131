// Turns HDF5's failures into errors, and opens files to read.

#include "hdf5/handle.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "core/error.hpp"

namespace kindling::detail::h5 {

Quiet::Quiet() {
  H5Eget_auto2(H5E_DEFAULT, &handler_, &data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Quiet::~Quiet() { H5Eset_auto2(H5E_DEFAULT, handler_, data_); }

namespace {

constexpr std::string_view system_marker = "error message = '";

std::string innermost_description() {
  std::string cause;
  const auto keep_first = [](unsigned, const H5E_error2_t* error, void* text) -> herr_t {
    auto& kept = *static_cast<std::string*>(text);
    if (kept.empty() && error->desc != nullptr) kept = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_first, &cause);
  return cause;
}

}  // namespace

bool last_failure_was_of_system() {
  return innermost_description().find(system_marker) != std::string::npos;
}

std::string last_cause() {
  std::string cause = innermost_description();
  // HDF5 describes a failed system call at great length, and users need only this part.
  if (const auto at = cause.find(system_marker); at != std::string::npos) {
    cause.erase(0, at + system_marker.size());
    cause.resize(std::min(cause.size(), cause.find('\'')));
  }
  return cause.substr(0, cause.find('\n'));
}

bool last_failure_was_io() {
  const auto find_io = [](unsigned, const H5E_error2_t* error, void* found) -> herr_t {
    if (error->min_num == H5E_READERROR || error->min_num == H5E_WRITEERROR)
      *static_cast<bool*>(found) = true;
    return 0;
  };
  bool found = false;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, find_io, &found);
  return found;
}

void check(std::int64_t status, std::string_view action) {
  if (status < 0) throw SystemError(concat("cannot ", action, ": ", last_cause()));
}

Handle properties(hid_t list_class) { return {H5Pcreate(list_class), "make a property list"}; }

Handle file_access() {
  Handle access = properties(H5P_FILE_ACCESS);
  check(H5Pset_file_locking(access, false, true), "turn locking off");
  return access;
}

Handle access_to_write() {
  Handle access = file_access();
  check(H5Pset_libver_bounds(access, H5F_LIBVER_EARLIEST, H5F_LIBVER_LATEST), "choose a format");
  // With a sieve buffer, HDF5 would read the bytes around each small write.
  check(H5Pset_sieve_buf_size(access, 0), "turn buffering off");
  return access;
}

Handle link_access() {
  Handle access = properties(H5P_DATASET_ACCESS);
  check(H5Pset_elink_fapl(access, file_access()), "turn locking off");
  return access;
}

Handle open_to_read(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || access(path.c_str(), R_OK) != 0)
    fail(path, std::strerror(errno));
  if (!S_ISREG(status.st_mode)) fail(path, "not a regular file");
  const Handle settings = file_access();
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, settings);
  if (file < 0 && last_failure_was_of_system()) fail<SystemError>(path, last_cause());
  if (file < 0) fail(path, "not a whole HDF5 file (", last_cause(), ')');
  return {file, "open"};
}

std::string library_version() {
  unsigned part[3] = {};
  H5get_libversion(part, part + 1, part + 2);
  return concat(part[0], '.', part[1], '.', part[2]);
}

}  // namespace kindling::detail::h5

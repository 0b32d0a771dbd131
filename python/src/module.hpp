// The parts of the module kindling._core.

#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <kindling/kindling.hpp>

#include "backend/runtime.hpp"
#include "core/error.hpp"

namespace kindling::python {

namespace nb = nanobind;
using namespace nb::literals;

void bind_runtime(nb::module_& module);
void bind_generator(nb::module_& module);
void bind_tensor(nb::module_& module);
void bind_recipe(nb::module_& module);
void bind_factories(nb::module_& module);
void bind_for_torch(nb::module_& module);
void bind_files(nb::module_& module);

/// Starts Kokkos on the first call. The caller must hold the GIL, which serves as the lock.
void start_kokkos_once();

/// While it lives this thread does not hold the GIL, and the interpreter's exit waits for it.
/// Afterwards the thread has the same current GPU as before.
class ReleasedGil {
 public:
  /// A fork also waits for work in memory, so that the child inherits no lock that is held. It does
  /// not wait for work on files, which may take hours.
  enum class Work : std::uint8_t { in_memory, on_files };

  explicit ReleasedGil(Work work = Work::in_memory);
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil();

 private:
  detail::KeepCurrentGpu kept_;
  Work work_;
  PyThreadState* state_ = nullptr;
};

/// Whether the interpreter has ended, and waits for daemon threads to leave the library.
bool is_exiting();

template <class Work>
auto without_gil(const Work& work) {
  start_kokkos_once();
  const ReleasedGil released;
  return work();
}

template <class... Parts>
[[noreturn]] void raise_as(PyObject* type, const Parts&... parts) {
  const std::string message = detail::concat(parts...);
  // A message may quote a name or a path that is not UTF-8.
  const nb::object text =
      nb::steal(PyUnicode_DecodeUTF8(message.data(), std::ssize(message), "replace"));
  PyErr_SetObject(type, text.ptr());
  throw nb::python_error();
}

}  // namespace kindling::python

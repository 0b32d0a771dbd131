// Sharing memory with other libraries, through DLPack.

#pragma once

#include "module.hpp"

namespace kindling::python {

/// A Tensor as it is. Anything else goes through that function of kindling._foreign.
Tensor tensor_from(nb::handle value, const char* how);
/// That function's result.
nb::object call_foreign(const char* function, nb::handle value);

/// Over the array's memory, which must be the host's.
Tensor borrow_array(nb::handle array, bool writable);

nb::object export_dlpack(const Tensor& tensor, const nb::kwargs& keywords);
nb::tuple dlpack_device(const Tensor& tensor);
nb::object export_numpy(const Tensor& tensor);

}  // namespace kindling::python

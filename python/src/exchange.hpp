// Sharing memory with other libraries, through DLPack.

#pragma once

#include "module.hpp"

namespace kindling::python {

/// Gives a Tensor unchanged. Anything else is converted by the function `how` of kindling._foreign.
Tensor tensor_from(nb::handle value, const char* how);
/// Calls a function of kindling._foreign.
nb::object call_foreign(const char* function, nb::handle value);

/// Gives a tensor that shares the array's memory, which must be the host's.
Tensor borrow_array(nb::handle array, bool writable);

nb::object export_dlpack(const Tensor& tensor, const nb::kwargs& keywords);
nb::tuple dlpack_device(const Tensor& tensor);
nb::object export_numpy(const Tensor& tensor);

}  // namespace kindling::python

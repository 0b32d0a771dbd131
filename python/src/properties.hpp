// What tensors and recipes have in common.

#pragma once

#include "arguments.hpp"

namespace kindling::python {

bool truth_of(nb::handle array);
/// For `==` and `!=`, which would otherwise compare the objects' identities.
nb::object compare(nb::handle array, nb::handle other, bool for_equal);

template <class Array>
void bind_properties(nb::class_<Array>& type) {
  type.def_prop_ro("shape", [](const Array& self) { return tuple_of(self.sizes()); })
      .def_prop_ro("ndim", [](const Array& self) { return self.sizes().size(); })
      .def_prop_ro("dtype", &Array::dtype)
      .def_prop_ro("layout", &Array::layout)
      .def_prop_ro("nbytes", &Array::nbytes)
      .def("numel", &Array::numel, "The number of its elements.")
      .def("__len__",
           [](const Array& self) {
             if (self.sizes().empty())
               raise_as(PyExc_TypeError, "len() of a tensor of no dimensions");
             return self.sizes()[0];
           })
      .def(
          "ravel", [](nb::handle self) { return self.attr("__array__")().attr("ravel")(); },
          "Its values as a NumPy array of one dimension, which is how zarr takes them.")
      .def("__bool__", truth_of)
      .def(
          "__eq__", [](nb::handle self, nb::handle other) { return compare(self, other, true); },
          "other"_a.none())
      .def(
          "__ne__", [](nb::handle self, nb::handle other) { return compare(self, other, false); },
          "other"_a.none())
      .def("__repr__",
           [](const Array& self) { return without_gil([&] { return detail::concat(self); }); });
}

}  // namespace kindling::python

// From Python's objects to the library's values, and back. A wrong type is a TypeError.

#pragma once

#include "module.hpp"

namespace kindling::python {

/// The function and the argument that an error message names.
struct Argument {
  std::string_view function;
  std::string_view name;
};

[[noreturn]] void wrong_type(Argument argument, std::string_view expected, nb::handle value);

/// Reads an integer from -2^63 up to 2^64.
Scalar whole_from(Argument argument, nb::handle value);
std::int64_t integer_from(Argument argument, nb::handle value);
/// Reads a number. NumPy's scalars and tensors of no dimensions count as numbers.
Scalar scalar_from(Argument argument, nb::handle value);
bool truth_from(Argument argument, nb::handle value);
/// An array as nested lists, and another library's number as Python's.
nb::object without_arrays(nb::handle value);
bool is_sequence(nb::handle value);
/// A tuple or a list of integers, or one integer.
Shape shape_from(Argument argument, nb::handle value);

// Takes a dtype of Kindling's, PyTorch's or NumPy's, or its name.
DType dtype_from(nb::handle value);
Layout layout_from(nb::handle value);
MemoryFormat memory_format_from(nb::handle value);
Device device_from(nb::handle value);

nb::tuple tuple_of(const Shape& shape);
nb::object object_of(const Scalar& scalar);

/// A factory's keywords. `out` and `size` are still Python objects.
struct Keywords {
  struct Offered {
    bool generator = false;
    bool out = false;
    bool size = false;
    bool layout = true;     ///< And memory_format.
    bool placement = true;  ///< device, requires_grad and pin_memory.
  };

  Keywords(std::string_view function, const nb::dict& given, Offered offered);

  RandomOptions options;
  nb::handle out;
  nb::handle size;
};

}  // namespace kindling::python

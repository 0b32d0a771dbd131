// Reads numbers, shapes, names and keywords.

#include "arguments.hpp"
#include "exchange.hpp"

namespace kindling::python {
namespace {

std::string text_of(nb::handle value) { return nb::cast<std::string>(nb::str(value)); }

/// Other libraries' constants print as their names.
template <class Enum>
Enum constant_from(nb::handle value, Enum (*parse)(std::string_view)) {
  Enum ours{};
  if (nb::try_cast(value, ours, false)) return ours;
  const std::string text =
      text_of(PyType_Check(value.ptr()) ? value.attr("__name__") : nb::borrow(value));
  try {
    return parse(text.starts_with("kindling.") ? text.substr(9) : text);
  } catch (const Error& error) {
    raise_as(PyExc_TypeError, error.what());
  }
}

Generator generator_from(Argument argument, nb::handle value) {
  if (nb::isinstance<Generator>(value)) return nb::cast<Generator>(value);
  wrong_type(
      argument,
      "a kindling.Generator (with the engine 'mt19937' it gives a torch.Generator's numbers)",
      value);
}

}  // namespace

void wrong_type(Argument argument, std::string_view expected, nb::handle value) {
  raise_as(PyExc_TypeError, argument.function, "(): argument '", argument.name, "' must be ",
           expected, ", not ", nb::inst_name(value).c_str());
}

Scalar whole_from(Argument argument, nb::handle value) {
  const nb::object whole =
      nb::steal(PyBool_Check(value.ptr()) ? nullptr : PyNumber_Index(value.ptr()));
  if (!whole.is_valid()) {
    PyErr_Clear();
    wrong_type(argument, "an int", value);
  }
  if (std::int64_t small = 0; nb::try_cast(whole, small)) return small;
  if (std::uint64_t large = 0; nb::try_cast(whole, large)) return large;
  raise_as(PyExc_OverflowError, argument.function, "(): argument '", argument.name,
           "' does not fit 64 bits");
}

std::int64_t integer_from(Argument argument, nb::handle value) {
  const Scalar whole = whole_from(argument, value);
  if (const auto* fitting = std::get_if<std::int64_t>(&whole.value())) return *fitting;
  raise_as(PyExc_OverflowError, argument.function, "(): argument '", argument.name,
           "' must be below 2**63");
}

Scalar scalar_from(Argument argument, nb::handle value) {
  if (PyBool_Check(value.ptr())) return value.ptr() == Py_True;
  if (PyFloat_Check(value.ptr())) return PyFloat_AsDouble(value.ptr());
  if (PyLong_Check(value.ptr())) return whole_from(argument, value);
  if (PyComplex_Check(value.ptr())) return nb::cast<std::complex<double>>(value);
  if (nb::getattr(value, "ndim", nb::none()).equal(nb::int_(0))) {
    const nb::object item = without_arrays(value);
    if (!nb::hasattr(item, "ndim")) return scalar_from(argument, item);
  }
  wrong_type(argument, "a number", value);
}

bool truth_from(Argument argument, nb::handle value) {
  const nb::object plain = without_arrays(value);
  if (!PyBool_Check(plain.ptr())) wrong_type(argument, "a bool", value);
  return plain.ptr() == Py_True;
}

nb::object without_arrays(nb::handle value) {
  return nb::hasattr(value, "tolist") ? call_foreign("as_lists", value) : nb::borrow(value);
}

bool is_sequence(nb::handle value) {
  return PyTuple_Check(value.ptr()) || PyList_Check(value.ptr());
}

Shape shape_from(Argument argument, nb::handle value) {
  if (!is_sequence(value)) return {integer_from(argument, value)};
  Shape shape;
  for (const nb::handle each : nb::tuple(value)) shape.push_back(integer_from(argument, each));
  return shape;
}

DType dtype_from(nb::handle value) {
  // Python's own types have 64 bits, unlike PyTorch's constants of these names.
  for (const auto& [type, dtype] :
       {std::pair(&PyFloat_Type, float64), std::pair(&PyLong_Type, int64),
        std::pair(&PyComplex_Type, complex128)}) {
    if (value.is(nb::handle(type))) return dtype;
  }
  // NumPy's scalar types have C's names, such as longlong.
  if (PyType_Check(value.ptr()) && text_of(value.attr("__module__")) == "numpy")
    return constant_from(nb::module_::import_("numpy").attr("dtype")(value), parse_dtype);
  return constant_from(value, parse_dtype);
}

Layout layout_from(nb::handle value) { return constant_from(value, parse_layout); }

MemoryFormat memory_format_from(nb::handle value) {
  return constant_from(value, parse_memory_format);
}

Device device_from(nb::handle value) {
  start_kokkos_once();
  return text_of(value);
}

nb::tuple tuple_of(const Shape& shape) {
  auto tuple = nb::steal<nb::tuple>(PyTuple_New(std::ssize(shape)));
  for (Py_ssize_t d = 0; const std::int64_t each : shape)
    PyTuple_SetItem(tuple.ptr(), d++, PyLong_FromLongLong(each));
  return tuple;
}

nb::object object_of(const Scalar& scalar) { return nb::cast(scalar.value()); }

Keywords::Keywords(std::string_view function, const nb::dict& given, Offered offered) {
  for (const auto [name, value] : given) {
    const auto key = nb::cast<std::string_view>(name);
    const Argument argument{function, key};
    bool is_known = false;
    const auto is = [&, has_value = !value.is_none()](std::string_view keyword, bool is_offered) {
      if (key != keyword || !is_offered) return false;
      is_known = true;
      return has_value;
    };
    if (is("dtype", true)) options.dtype = dtype_from(value);
    if (is("generator", offered.generator)) options.generator = generator_from(argument, value);
    if (is("out", offered.out)) out = value;
    if (is("size", offered.size)) size = value;
    if (is("layout", offered.layout)) options.layout = layout_from(value);
    if (is("memory_format", offered.layout)) options.memory_format = memory_format_from(value);
    if (is("device", offered.placement)) options.device = device_from(value);
    if (is("requires_grad", offered.placement)) options.requires_grad = truth_from(argument, value);
    if (is("pin_memory", offered.placement)) options.pin_memory = truth_from(argument, value);
    if (!is_known)
      raise_as(PyExc_TypeError, function, "() got an unexpected keyword argument '", key, '\'');
  }
}

}  // namespace kindling::python

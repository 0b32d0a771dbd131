// The module's entry, its exceptions and its enumerations.

#include "module.hpp"

#include "arguments.hpp"

namespace kindling::python {
namespace {

void bind_errors(nb::module_& module) {
  // PyTorch raises the first for a bad argument, and NumPy the second.
  const nb::tuple bases =
      nb::make_tuple(nb::handle(PyExc_RuntimeError), nb::handle(PyExc_ValueError));
  PyObject* error = PyErr_NewExceptionWithDoc("kindling.Error", "A call that Kindling refuses.",
                                              bases.ptr(), nullptr);
  module.attr("Error") = nb::handle(error);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const SystemError& failure) {
          // The functions on files have turned theirs into OSError.
          PyErr_Format(PyExc_MemoryError, "%s", failure.what());
        } catch (const Error& refusal) {
          PyErr_Format(static_cast<PyObject*>(type), "%s", refusal.what());
        }
      },
      error);
}

template <class Enum>
nb::enum_<Enum> bind_constants(nb::module_& module, const char* type, const char* doc,
                               std::span<const Enum> values) {
  nb::enum_<Enum> bound(module, type, doc);
  for (const Enum value : values) bound.value(std::string(name(value)).c_str(), value);
  for (const char* method : {"__repr__", "__str__"})
    bound.def(method, [](Enum value) { return detail::concat("kindling.", value); });
  return bound;
}

nb::object numpy_dtype(DType dtype) {
  if (dtype == bfloat16) raise_as(PyExc_AttributeError, "NumPy has no bfloat16");
  return nb::module_::import_("numpy").attr("dtype")(name(dtype));
}

void bind_enumerations(nb::module_& module) {
  auto dtypes =
      bind_constants<DType>(module, "dtype", "The type of a tensor's elements.", all_dtypes);
  dtypes.def_prop_ro("itemsize", [](DType dtype) { return element_size(dtype); });
  // What numpy.dtype() looks for, and what zarr asks of a dtype.
  for (const char* property : {"dtype", "__numpy_dtype__"})
    dtypes.def_prop_ro(property, numpy_dtype);
  for (const char* property : {"kind", "byteorder"})
    dtypes.def_prop_ro(property,
                       [=](DType dtype) { return nb::getattr(numpy_dtype(dtype), property); });
  bind_constants<Layout>(module, "layout", "Dense, or one of the sparse layouts.",
                         std::array{strided, sparse_coo, sparse_csr});
  bind_constants<MemoryFormat>(
      module, "memory_format", "The order of a tensor's dimensions in memory.",
      std::array{contiguous_format, preserve_format, channels_last, channels_last_3d});
  module.def("get_default_dtype", get_default_dtype,
             "What a factory of reals gives unless it is told.");
  module.def(
      "set_default_dtype", [](nb::handle dtype) { set_default_dtype(dtype_from(dtype)); }, "d"_a,
      "Sets it, for all threads. kindling.torch follows PyTorch's instead.");
}

}  // namespace
}  // namespace kindling::python

NB_MODULE(_core, module) {
  using namespace kindling::python;
  // Recipes and generators often live as long as the interpreter.
  nanobind::set_leak_warnings(false);
  bind_errors(module);
  bind_enumerations(module);
  bind_runtime(module);
  bind_generator(module);
  bind_tensor(module);
  bind_recipe(module);
  bind_factories(module);
  bind_for_torch(module);
#ifdef KINDLING_HAS_IO
  bind_files(module);
#endif
}

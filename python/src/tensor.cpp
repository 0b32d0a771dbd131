// Tensor: memory with a shape, to hand to NumPy or PyTorch.

#include "core/tensor.hpp"
#include "backend/memory.hpp"
#include "core/dtype.hpp"
#include "core/shape.hpp"
#include "exchange.hpp"
#include "loops/copy.hpp"
#include "properties.hpp"
#include "selection.hpp"

namespace kindling::python {
namespace {

Tensor dense_on_host(const Tensor& tensor) {
  return without_gil([&] { return detail::on_host(tensor.detach().to_dense()); });
}

nb::object nested_lists(const Tensor& host, std::int64_t dim, const std::byte* first) {
  if (dim == host.dim()) return object_of(detail::load_scalar(host.dtype(), first));
  nb::list list;
  for (std::int64_t i = 0; i < host.size(dim); ++i)
    list.append(nested_lists(host, dim + 1, first + i * host.stride(dim) * host.element_size()));
  return list;
}

nb::object as_array(const Tensor& self, nb::handle dtype, nb::handle copy) {
  const nb::object shared = export_numpy(self);
  nb::object typed = dtype.is_none() ? shared : shared.attr("astype")(dtype, "copy"_a = false);
  if (!typed.is(shared) && copy.is(nb::bool_(false))) throw Error("another dtype needs a copy");
  return typed.is(shared) && copy.is(nb::bool_(true)) ? shared.attr("copy")() : typed;
}

Tensor converted(const Tensor& self, nb::handle target) {
  const auto text = nb::cast<std::string>(nb::str(target));
  for (const char* kind : {"cpu", "cuda", "hip", "meta"}) {
    if (!text.starts_with(kind)) continue;
    const Device device = device_from(target);
    return without_gil([&] { return self.detach().to(device); });
  }
  const DType dtype = dtype_from(target);
  return without_gil([&] { return self.detach().to(dtype); });
}

/// The sizes, the dtype, the values in row-major order or else a sparse tensor's parts, and then
/// the other properties, which a pickle of release 1.1.0 lacks.
nb::tuple pickled(const Tensor& self) {
  nb::object values = nb::none();
  if (self.layout() != strided) {
    values = nb::cast(self.impl().parts);
  } else if (!self.device().is_meta()) {
    const Tensor host = dense_on_host(self);
    values = nb::bytes(host.data_ptr(), host.nbytes());
  }
  // A process has one GPU, whatever its number.
  const std::string device = self.device().str();
  return nb::make_tuple(
      tuple_of(self.sizes()), name(self.dtype()), values,
      self.layout() == strided ? nb::object(tuple_of(self.strides())) : nb::none(),
      name(self.layout()), device.substr(0, device.find(':')), self.requires_grad());
}

Tensor tensor_of_bytes(const nb::bytes& bytes, const Shape& sizes, DType dtype) {
  Tensor host = empty(sizes, {.dtype = dtype, .device = Device()});
  if (std::cmp_not_equal(bytes.size(), host.nbytes()))
    throw Error("unpickle: the bytes do not fit the shape");
  std::copy_n(bytes.c_str(), bytes.size(), static_cast<char*>(host.data_ptr()));
  return host;
}

Tensor unpickled(const nb::tuple& state) {
  const Shape sizes = shape_from({"unpickle", "shape"}, state[0]);
  const DType dtype = dtype_from(state[1]);
  if (state.size() == 3) return tensor_of_bytes(nb::cast<nb::bytes>(state[2]), sizes, dtype);
  const Layout layout = layout_from(state[4]);
  const Device device = device_from(state[5]);
  if (layout != strided) {
    if (device.is_meta()) return empty(sizes, {.dtype = dtype, .layout = layout, .device = device});
    const auto parts = nb::cast<std::vector<Tensor>>(state[2]);
    return layout == sparse_coo ? sparse_coo_tensor(parts.at(0), parts.at(1), sizes)
                                : sparse_csr_tensor(parts.at(0), parts.at(1), parts.at(2), sizes);
  }
  const Shape strides = shape_from({"unpickle", "stride"}, state[3]);
  const auto allocate = [&] {
    return empty_strided(sizes, strides, {.dtype = dtype, .device = device});
  };
  if (device.is_meta()) return allocate();
  Tensor host = tensor_of_bytes(nb::cast<nb::bytes>(state[2]), sizes, dtype);
  if (device.is_cpu() && strides == host.strides()) return host;
  Tensor placed = allocate();
  detail::copy_elements(placed, host);
  return placed;
}

void unpickle(Tensor* self, const nb::tuple& state) {
  start_kokkos_once();
  const detail::KeepCurrentGpu kept;
  const bool requires_grad = state.size() > 3 && nb::cast<bool>(state[6]);
  new (self) Tensor(unpickled(state).requires_grad_(requires_grad));
}

/// A meta tensor with another library's properties.
Tensor stand_in(nb::handle size, nb::handle stride, nb::handle dtype, nb::handle layout) {
  const Shape sizes = shape_from({"input", "size"}, size);
  const DType type = dtype_from(dtype);
  if (stride.is_none())
    return empty(sizes, {.dtype = type, .layout = layout_from(layout), .device = DeviceType::meta});
  return empty_strided(sizes, shape_from({"input", "stride"}, stride),
                       {.dtype = type, .device = DeviceType::meta});
}

}  // namespace

void bind_tensor(nb::module_& module) {
  nb::class_<Tensor> type(module, "Tensor",
                          "A factory's result. numpy.asarray and torch.from_dlpack share its "
                          "memory, and have the arithmetic.");
  bind_properties(type);
  type.def_prop_ro("device", [](const Tensor& self) { return self.device().str(); })
      .def_prop_ro("requires_grad", &Tensor::requires_grad)
      .def(
          "stride", [](const Tensor& self) { return tuple_of(self.strides()); }, "In elements.")
      .def(
          "is_contiguous", [](const Tensor& self) { return self.is_contiguous(); },
          "Whether it is row-major without gaps.")
      .def("is_pinned", &Tensor::is_pinned, "Whether it is in page-locked host memory.")
      .def(
          "data_ptr",
          [](const Tensor& self) { return reinterpret_cast<std::uintptr_t>(self.data_ptr()); },
          "The address of its first element.")
      .def(
          "item",
          [](const Tensor& self) { return object_of(without_gil([&] { return self.item(); })); },
          "The value of its one element.")
      .def(
          "tolist",
          [](const Tensor& self) {
            const Tensor host = dense_on_host(self);
            return nested_lists(host, 0, host.impl().data());
          },
          "Its values as nested lists.")
      .def("to", converted, "dtype_or_device"_a, "In another dtype or on another device.")
      .def(
          "to_dense",
          [](const Tensor& self) { return without_gil([&] { return self.detach().to_dense(); }); },
          "As a strided tensor.")
      .def("numpy", export_numpy, "A NumPy array over the same memory.")
      .def(
          "__getitem__",
          [](const Tensor& self, nb::handle index) {
            return Selection(self.sizes(), index).view_of(self);
          },
          "index"_a.none())
      .def("__array__", as_array, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__dlpack__", export_dlpack)
      .def("__dlpack_device__", dlpack_device)
      .def("__getstate__", pickled)
      .def("__setstate__", unpickle);
  for (const auto& [method, number] :
       {std::pair("__int__", &PyLong_Type), std::pair("__float__", &PyFloat_Type)})
    type.def(method,
             [kind = nb::handle(number)](nb::handle self) { return kind(self.attr("item")()); });
  module.def("borrow", borrow_array, "array"_a.none(), "writable"_a);
  module.def("stand_in", stand_in, "size"_a, "stride"_a.none(), "dtype"_a, "layout"_a);
}

}  // namespace kindling::python

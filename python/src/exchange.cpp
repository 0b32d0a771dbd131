// Translates between tensors and nanobind's arrays.

#include <nanobind/ndarray.h>

#include "core/tensor.hpp"
#include "exchange.hpp"

namespace kindling::python {
namespace {

nb::dlpack::dtype dlpack_dtype(DType dtype) {
  using Code = nb::dlpack::dtype_code;
  const Code code = dtype == bool_             ? Code::Bool
                    : is_unsigned(dtype)       ? Code::UInt
                    : is_integer(dtype)        ? Code::Int
                    : dtype == bfloat16        ? Code::Bfloat
                    : is_floating_point(dtype) ? Code::Float
                                               : Code::Complex;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * element_size(dtype)), 1};
}

/// DLPack's kind of device, and its number.
std::pair<int, int> dlpack_place(const Tensor& tensor) {
  const Device device = tensor.device();
  if (device.is_meta() || tensor.layout() != strided) {
    raise_as(PyExc_BufferError, "only a strided tensor with data can be shared, and this one is ",
             tensor.layout(), " on ", device);
  }
  if (device.is_cpu()) return {nb::device::cpu::value, 0};
  const std::string name = device.str();
  return {device.type() == DeviceType::cuda ? int{nb::device::cuda::value}
                                            : int{nb::device::rocm::value},
          std::stoi(name.substr(name.find(':') + 1))};
}

template <class Framework>
nb::object export_as(const Tensor& tensor) {
  const auto [kind, number] = dlpack_place(tensor);
  // The consumer may read it on another stream, so our work must be finished.
  if (tensor.device().is_gpu()) without_gil(synchronize);
  // An `out` that grows moves its storage, so the array owns the memory and not the tensor.
  const nb::capsule owner(
      new std::shared_ptr<void>(tensor.impl().storage->allocation.owner),
      [](void* held) noexcept { delete static_cast<std::shared_ptr<void>*>(held); });
  const std::vector<std::size_t> sizes(tensor.sizes().begin(), tensor.sizes().end());
  return nb::ndarray<Framework>(tensor.data_ptr(), sizes.size(), sizes.data(), owner,
                                tensor.strides().data(), dlpack_dtype(tensor.dtype()), kind, number)
      .cast(nb::rv_policy::reference);
}

/// Sets DLPack's flag that says "this is a copy", which nanobind never does. Only DLPack 1.0 and
/// later have that flag.
void mark_as_copy(nb::handle capsule) {
  struct ManagedTensorVersioned {
    std::uint32_t major, minor;
    void* context;
    void* deleter;
    std::uint64_t flags;
  };
  constexpr std::uint64_t is_copied = 1U << 1;
  constexpr const char* name = "dltensor_versioned";
  if (PyCapsule_IsValid(capsule.ptr(), name) != 0)
    static_cast<ManagedTensorVersioned*>(PyCapsule_GetPointer(capsule.ptr(), name))->flags |=
        is_copied;
}

}  // namespace

nb::object call_foreign(const char* function, nb::handle value) {
  return nb::module_::import_("kindling._foreign").attr(function)(value);
}

Tensor tensor_from(nb::handle value, const char* how) {
  return nb::cast<Tensor>(nb::isinstance<Tensor>(value) ? nb::borrow(value)
                                                        : call_foreign(how, value));
}

Tensor borrow_array(nb::handle array, bool writable) {
  // A capsule can be taken only once.
  nb::ndarray<> open;
  const bool is_open = writable && nb::try_cast(array, open, false);
  nb::ndarray<nb::ro> view(open);
  if (!is_open && !nb::try_cast(array, view, false))
    raise_as(PyExc_TypeError, "expected a tensor or an array of numbers, got ",
             nb::inst_name(array).c_str());
  if (writable && !is_open) throw Error("cannot write to, or share, a read-only array");
  if (view.device_type() != nb::device::cpu::value &&
      view.device_type() != nb::device::cuda_host::value)
    throw Error("expected an array in the host's memory");
  const auto* dtype = std::ranges::find(all_dtypes, view.dtype(), dlpack_dtype);
  if (dtype == std::end(all_dtypes))
    raise_as(PyExc_TypeError, "Kindling has no dtype for this array");
  detail::Memory memory{const_cast<void*>(view.data()), *dtype, {}, {}};
  for (std::size_t d = 0; d < view.ndim(); ++d) {
    if (view.stride(d) < 0 && view.shape(d) > 1)
      throw Error("cannot write to, or share, an array with a negative stride");
    memory.sizes.push_back(static_cast<std::int64_t>(view.shape(d)));
    memory.strides.push_back(std::abs(view.stride(d)));
  }
  if (reinterpret_cast<std::uintptr_t>(memory.data) % element_size(real_dtype(*dtype)) != 0)
    throw Error("cannot write to, or share, an array whose elements are not aligned");
  return detail::borrow(memory, Device(), std::make_shared<nb::ndarray<nb::ro>>(view));
}

nb::object export_dlpack(const Tensor& tensor, const nb::kwargs& keywords) {
  const bool copies = keywords.attr("pop")("copy", nb::none()).is(nb::bool_(true));
  const Tensor shared = copies ? without_gil([&] { return tensor.detach().clone(); }) : tensor;
  nb::object capsule = export_as<nb::array_api>(shared).attr("__dlpack__")(**keywords);
  if (copies) mark_as_copy(capsule);
  return capsule;
}

nb::tuple dlpack_device(const Tensor& tensor) {
  const auto [kind, number] = dlpack_place(tensor);
  return nb::make_tuple(kind, number);
}

nb::object export_numpy(const Tensor& tensor) {
  if (tensor.dtype() == bfloat16)
    raise_as(PyExc_TypeError,
             "NumPy has no bfloat16; use to(kindling.float32), or torch.from_dlpack");
  if (tensor.device().is_gpu())
    raise_as(PyExc_TypeError, "NumPy cannot reach ", tensor.device(), "; use to('cpu')");
  return export_as<nb::numpy>(tensor);
}

}  // namespace kindling::python

// Copies and converts elements, within a device and between two.

#include "fill/copy.hpp"

#include <cstring>

#include "backend/runtime.hpp"
#include "base/fail.hpp"
#include "fill/constant.hpp"
#include "fill/each_element.hpp"
#include "fill/map_panels.hpp"
#include "tensor/element.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {
namespace {

#ifdef KINDLING_HAS_GPU
template <class To, class From>
struct Assign {
  To* to;
  const From* from;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const { to[at[0]] = from[at[1]]; }
};

template <class From>
struct Convert {
  DType dtype;
  void* to;
  const From* from;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    store_as(dtype, to, at[0], from[at[1]]);
  }
};

void copy_on_gpu(const std::string& label, const Tensor& to, const Tensor& from) {
  const Executor executor = executor_for(to.device());
  const Shape from_strides = broadcast_strides(from.sizes(), from.strides(), to.sizes());
  const Walk<2> walk(to.sizes(), {&to.strides(), &from_strides});
  if (to.dtype() == from.dtype()) {
    visit_width(to.element_size(), [&](auto bits) {
      using T = decltype(bits);
      for_each_element(
          executor, label, walk,
          Assign<T, T>{static_cast<T*>(to.data_ptr()), static_cast<T*>(from.data_ptr())});
    });
    return;
  }
  visit_dtype(from.dtype(), [&](auto element) {
    using From = decltype(element);
    for_each_element(executor, label, walk,
                     Convert<From>{to.dtype(), to.data_ptr(), static_cast<From*>(from.data_ptr())});
  });
}
#endif

void copy_on_one_device(const Tensor& to, const Tensor& from) {
  static const std::string label = "kindling::copy";
#ifdef KINDLING_HAS_GPU
  if (to.device().is_gpu()) return copy_on_gpu(label, to, from);
#endif
  copy_panels(label, to, from);
}

/// The value travels as a kernel's argument, so nothing waits.
void spread_from_host(const Tensor& to, const Tensor& one_element) {
  const Tensor converted = copy_as(one_element, one_element.strides(), to.dtype(), {});
  RawElement value{};
  std::memcpy(&value, converted.data_ptr(), converted.nbytes());
  fill_constant(executor_for(to.device()), memory_of(to), value);
}

/// Only dense blocks cross between devices, so each side rearranges in its own memory.
void copy_between_devices(const Tensor& to, const Tensor& from) {
  const Shape dense = preserved_strides(from.sizes(), from.strides());
  const Tensor packed =
      dense == from.strides() ? from : copy_as(from, dense, from.dtype(), {from.device()});
  const bool direct = to.dtype() == from.dtype() && to.sizes() == from.sizes() &&
                      same_addressing(to.sizes(), to.strides(), dense);
  const Tensor landed =
      direct ? to : new_strided("copy", from.sizes(), dense, from.dtype(), {to.device()});
  const Executor gpu{Executor::Kind::gpu};
  queue_gpu_copy(gpu, landed.data_ptr(), packed.data_ptr(), packed.nbytes());
  fence(gpu);
  if (!direct) copy_on_one_device(to, landed);
}

}  // namespace

void copy_elements(const Tensor& to, const Tensor& from) {
  if (to.device().is_meta()) return;
  if (from.device().is_meta()) fail("copy", "a meta tensor has no data to copy to ", to.device());
  require_kokkos("copy");
  if (to.numel() == 0) return;
  if (to.device() == from.device()) {
    copy_on_one_device(to, from);
  } else if (from.numel() == 1 && from.device().is_cpu() && !from.is_pinned()) {
    spread_from_host(to, from);
  } else {
    copy_between_devices(to, from);
  }
}

Tensor copy_as(const Tensor& from, const Shape& strides, DType dtype, Placement placement) {
  checked_bytes("copy", from.sizes(), dtype);
  placement.reuses_pages = true;
  Tensor to = new_strided("copy", from.sizes(), strides, dtype, placement);
  copy_elements(to, from);
  return to;
}

Tensor on_host(const Tensor& tensor) {
  if (tensor.device().is_cpu() && tensor.is_contiguous()) return tensor;
  return copy_as(tensor, row_major_strides(tensor.sizes()), tensor.dtype(), {});
}

}  // namespace kindling::detail

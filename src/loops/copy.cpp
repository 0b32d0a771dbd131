// Copies and converts elements, within a device and between two.

#include "loops/copy.hpp"

#include <cstring>

#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "loops/convert.hpp"
#include "loops/elements.hpp"

namespace kindling::detail {
namespace {

#ifdef KINDLING_HAS_GPU
template <class Bits>
struct Assign {
  StorageView<Bits> to;
  StorageView<const Bits> from;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const { to(at[0]) = from(at[1]); }
};

template <class From>
struct Convert {
  DTypeView to;
  StorageView<const From> from;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const { to.store(at[0], from(at[1])); }
};

void copy_on_gpu(ExecSpace exec_space, const Memory& to, const Memory& from) {
  const Shape from_strides = broadcast_strides(from.sizes, from.strides, to.sizes);
  const LoopNest<2> nest(to.sizes, {&to.strides, &from_strides});
  if (to.dtype == from.dtype) {
    return visit_width(element_size(to.dtype), [&]<class Bits>(Bits) {
      for_each_element({"copy", "portable"}, exec_space, nest,
                       Assign<Bits>{view_of<Bits>(to), view_of<const Bits>(from)});
    });
  }
  visit_dtype(from.dtype, [&](auto element) {
    using From = decltype(element);
    for_each_element({"copy", "convert"}, exec_space, nest,
                     Convert<From>{DTypeView(to), view_of<const From>(from)});
  });
}
#endif

void copy_on_one_device(const Tensor& to, const Tensor& from) {
  copy_memory(exec_space_for(to.device()), memory_of(to), memory_of(from));
}

template <class Bits>
struct SetTo {
  StorageView<Bits> out;
  Bits value;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const { out(at[0]) = value; }
};

/// The value travels as a kernel's argument, so nothing waits.
void spread_from_host(const Tensor& to, const Tensor& one_element) {
  const Tensor converted = copy_as(one_element, one_element.strides(), to.dtype(), {});
  RawElement value{};
  std::memcpy(&value, converted.data_ptr(), converted.nbytes());
  set_elements({"copy", "broadcast"}, exec_space_for(to.device()), memory_of(to), value);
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
  const ExecSpace gpu{ExecSpace::Kind::gpu};
  queue_gpu_copy(gpu, landed.data_ptr(), packed.data_ptr(), packed.nbytes());
  fence(gpu);
  if (!direct) copy_on_one_device(to, landed);
}

}  // namespace

void set_elements(const Label& label, ExecSpace exec_space, const Memory& to, RawElement value) {
  visit_width(element_size(to.dtype), [&]<class Bits>(Bits bits) {
    std::memcpy(&bits, &value, sizeof bits);
    for_each_element(label, exec_space, LoopNest<1>(to.sizes, {&to.strides}),
                     SetTo<Bits>{view_of<Bits>(to), bits});
  });
}

void copy_memory(ExecSpace exec_space, const Memory& to, const Memory& from) {
#ifdef KINDLING_HAS_GPU
  if (exec_space.kind == ExecSpace::Kind::gpu) return copy_on_gpu(exec_space, to, from);
#endif
  const Mapped input{from, from.dtype};
  map_runs({"copy", "tuned"}, exec_space, {to, from.dtype}, input, input, nullptr);
}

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

namespace kindling {

Scalar Tensor::at(const Shape& index) const {
  detail::require_strided("at", *this);
  if (device().is_meta()) detail::fail("at", "a meta tensor has no data");
  Shape place = index;
  bool inside = index.size() == sizes().size();
  for (std::size_t d = 0; inside && d < place.size(); ++d) {
    if (place[d] < 0) place[d] += sizes()[d];
    inside = place[d] >= 0 && place[d] < sizes()[d];
  }
  if (!inside) detail::fail("at", "expected an index within size ", sizes(), ", got ", index);
  const std::byte* element = impl_->data() + detail::dot(place, strides()) * element_size();
  if (device().is_cpu()) return detail::load_scalar(dtype(), element);
  detail::require_kokkos("at");
  detail::RawElement copy{};
  detail::queue_gpu_copy(detail::exec_space_for(device()), &copy, element, element_size());
  detail::fence(detail::exec_space_for(device()));
  return detail::load_scalar(dtype(), &copy);
}

}  // namespace kindling

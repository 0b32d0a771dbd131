// The checks behind as_view in <kindling/kokkos.hpp>.

#include <kindling/tensor/view_checks.hpp>

#include "backend/gpu_memory.hpp"
#include "base/fail.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling::detail {

void require_viewable(const Tensor& tensor, DType dtype, std::size_t rank, Device device) {
  require_strided("as_view", tensor);
  if (tensor.dtype() != dtype || tensor.sizes().size() != rank) {
    fail("as_view", "the View is ", dtype, " of rank ", rank, ", but the tensor is ",
         tensor.dtype(), " of size ", tensor.sizes());
  }
  if (tensor.device() != device && !tensor.is_pinned()) {
    fail("as_view", "the View is on ", device, ", but the tensor is on ", tensor.device());
  }
}

void require_shared(const Tensor& tensor, std::string_view space) {
  if (tensor.numel() == 0 || is_shared_with_gpu(tensor.data_ptr())) return;
  fail("as_view", "a View in ", space, " is for both the host and the GPU, but only ",
       tensor.device(),
       " can reach the tensor; make it with pin_memory, or name another memory space");
}

void require_same_elements(const Tensor& tensor, const Memory& view) {
  if (!same_addressing(tensor.sizes(), tensor.strides(), view.strides)) {
    fail("as_view", "that layout has strides ", view.strides, ", but the tensor has ",
         tensor.strides(), "; name no layout to get LayoutStride");
  }
}

}  // namespace kindling::detail

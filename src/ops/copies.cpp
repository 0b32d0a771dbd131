// The operations that copy a tensor: clone, contiguous, to and pin_memory.

#include "backend/profiling.hpp"
#include "base/fail.hpp"
#include "fill/copy.hpp"
#include "ops/recording.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {
namespace {

Tensor copy_and_record(const Tensor& tensor, MemoryFormat format, DType dtype,
                       detail::Placement placement, const char* name) {
  const detail::Region region("copy");
  Tensor result;
  if (tensor.layout() == strided) {
    const Shape strides = format == preserve_format
                              ? detail::preserved_strides(tensor.sizes(), tensor.strides())
                              : detail::format_strides("clone", tensor.sizes(), format);
    result = detail::copy_as(tensor, strides, dtype, placement);
  } else {
    std::vector<Tensor> parts = tensor.impl().parts;
    for (Tensor& part : parts) {
      part =
          detail::copy_as(part, part.strides(), &part == &parts.back() ? dtype : int64, placement);
    }
    result = detail::new_sparse(tensor.layout(), tensor.sizes(), std::move(parts));
  }
  // As in PyTorch, a conversion to integers ends the graph.
  if (!is_floating_point(real_dtype(dtype))) return result;
  return detail::record(result, name, {{tensor, detail::unchanged}});
}

Tensor copied(std::string_view function, const Tensor& tensor, MemoryFormat format, DType dtype,
              detail::Placement placement, const char* name) {
  return detail::on_behalf_of(
      function, [&] { return copy_and_record(tensor, format, dtype, placement, name); });
}

}  // namespace

Tensor Tensor::clone(MemoryFormat format) const {
  return copied("clone", *this, format, dtype(), {device()}, "CloneBackward0");
}

Tensor Tensor::contiguous(MemoryFormat format) const {
  detail::require_strided("contiguous", *this);
  return detail::on_behalf_of("contiguous",
                              [&] { return is_contiguous(format) ? *this : clone(format); });
}

Tensor Tensor::to(DType dtype) const {
  if (dtype == this->dtype()) return *this;
  return copied("to", *this, preserve_format, dtype, {device()}, "ToCopyBackward0");
}

Tensor Tensor::to(Device device) const {
  if (device == this->device()) return *this;
  return copied("to", *this, preserve_format, dtype(), {device}, "ToCopyBackward0");
}

Tensor Tensor::pin_memory() const {
  if (is_pinned()) return *this;
  return copied("pin_memory", *this, preserve_format, dtype(), {device(), true},
                "PinMemoryBackward0");
}

}  // namespace kindling

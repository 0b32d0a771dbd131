// Copying a tensor's elements, outside the gradient graph.

#pragma once

#include <kindling/core/tensor.hpp>

#include "backend/memory.hpp"
#include "backend/threads.hpp"
#include "core/dtype.hpp"

namespace kindling::detail {

/// Gives every element these bits, in a Kokkos kernel.
void set_elements(const Label& label, ExecSpace exec_space, const Memory& to, RawElement value);

/// Does what copy_elements does, for memory that the execution space can reach.
void copy_memory(ExecSpace exec_space, const Memory& to, const Memory& from);

/// Copies between strided tensors of any dtype and device, repeating `from` to the sizes of `to`.
/// They must not overlap. Records no gradient and counts no version.
void copy_elements(const Tensor& to, const Tensor& from);

/// A new tensor with these properties and the values of `from`.
Tensor copy_as(const Tensor& from, const Shape& strides, DType dtype, Placement placement);

/// The tensor's values, row-major in host memory: the tensor itself if it is already so.
Tensor on_host(const Tensor& tensor);

}  // namespace kindling::detail

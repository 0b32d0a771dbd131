// Running a kernel for consecutive elements over host tensors of any strides and dtypes.

#pragma once

#include <kindling/tensor/tensor.hpp>
#include <string>

#include "base/function_ref.hpp"

namespace kindling::detail {

/// A tensor, and the dtype in which a kernel reads or writes it.
struct Mapped {
  const Tensor& tensor;
  DType as;
};

/// `out` may be `a`, but overlaps nothing in any other way.
using PanelKernel = FunctionRef<void(void* out, const void* a, const void* b, std::int64_t count)>;

/// The inputs are broadcast to `out`. A kernel of one input is given it twice.
void map_panels(const std::string& label, Mapped out, Mapped a, Mapped b, PanelKernel kernel);
/// The same without a kernel, for tensors that do not overlap.
void copy_panels(const std::string& label, const Tensor& to, const Tensor& from);

}  // namespace kindling::detail

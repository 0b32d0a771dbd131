// cat and stack.

#include <kindling/ops/ops.hpp>

#include "backend/profiling.hpp"
#include "base/fail.hpp"
#include "fill/copy.hpp"
#include "ops/recording.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {
namespace {

using detail::fail;

void require_joinable(std::string_view function, const std::vector<Tensor>& tensors) {
  if (tensors.empty()) fail(function, "expected at least one tensor");
  for (const Tensor& each : tensors) {
    detail::require_strided(function, each);
    if (each.device() != tensors[0].device()) {
      fail(function, "expected tensors on one device, got ", tensors[0].device(), " and ",
           each.device());
    }
  }
}

MemoryFormat shared_format(const std::vector<Tensor>& parts) {
  const MemoryFormat format = parts[0].dim() == 4 ? channels_last : channels_last_3d;
  const bool is_shared = std::ranges::all_of(parts, [&](const Tensor& part) {
    return part.is_contiguous(format) && !part.is_contiguous();
  });
  return is_shared ? format : contiguous_format;
}

Tensor join(std::string_view function, const char* name, const std::vector<Tensor>& parts,
            std::int64_t dim, DType dtype) {
  const detail::Region region(function);
  Shape sizes = parts[0].sizes();
  sizes[dim] = 0;
  for (const Tensor& part : parts) {
    Shape fitting = parts[0].sizes();
    if (part.dim() == parts[0].dim()) fitting[dim] = part.size(dim);
    if (part.sizes() != fitting) {
      fail(function, "expected sizes that differ only in dimension ", dim, ", got ",
           parts[0].sizes(), " and ", part.sizes());
    }
    if (__builtin_add_overflow(sizes[dim], part.size(dim), &sizes[dim]))
      fail(function, "the sizes add up to more than 2^63");
  }
  detail::checked_bytes(function, sizes, dtype);
  const Tensor result = detail::new_strided(
      function, sizes, detail::format_strides(function, sizes, shared_format(parts)), dtype,
      {parts[0].device()});
  std::vector<detail::Dependence> dependences;
  std::int64_t end = 0;
  for (const Tensor& part : parts) {
    const std::int64_t start = std::exchange(end, end + part.size(dim));
    const auto place = [=](const Tensor& whole) { return whole.slice(dim, start, end); };
    detail::copy_elements(place(result), part);
    dependences.push_back({part, place});
  }
  return detail::record_all(result, name, dependences);
}

DType common_dtype(const std::vector<Tensor>& tensors) {
  DType dtype = tensors[0].dtype();
  for (const Tensor& each : tensors) dtype = promote_types(dtype, each.dtype());
  return dtype;
}

}  // namespace

Tensor cat(const std::vector<Tensor>& tensors, std::int64_t dim) {
  require_joinable("cat", tensors);
  // As in PyTorch, an empty vector goes with any size.
  const bool has_more = std::ranges::any_of(tensors, [](const Tensor& x) { return x.dim() > 1; });
  std::vector<Tensor> parts;
  for (const Tensor& each : tensors) {
    if (each.dim() == 0) fail("cat", "a scalar has no dimension to join along; use stack");
    if (!has_more || each.sizes() != Shape{0}) parts.push_back(each);
  }
  return join("cat", "CatBackward0", parts, detail::wrap_dim("cat", dim, parts[0].dim()),
              common_dtype(tensors));
}

Tensor stack(const std::vector<Tensor>& tensors, std::int64_t dim) {
  require_joinable("stack", tensors);
  dim = detail::wrap_dim("stack", dim, tensors[0].dim() + 1);
  std::vector<Tensor> parts;
  for (const Tensor& each : tensors) {
    if (each.sizes() != tensors[0].sizes())
      fail("stack", "expected one size, got ", tensors[0].sizes(), " and ", each.sizes());
    parts.push_back(detail::on_behalf_of("stack", [&] { return each.unsqueeze(dim); }));
  }
  return join("stack", "StackBackward0", parts, dim, common_dtype(tensors));
}

}  // namespace kindling

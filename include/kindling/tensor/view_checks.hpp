// For the library's own use: the checks behind as_view.

#pragma once

#include <kindling/tensor/tensor.hpp>

namespace kindling::detail {

/// Lets a header take a View without including Kokkos. Its name is what a compiler then reports.
template <class View>
struct NeedsKindlingKokkosHpp;

/// Throws unless the tensor has this dtype and rank, and memory that the device can reach.
void require_viewable(const Tensor& tensor, DType dtype, std::size_t rank, Device device);

/// Throws unless both the host and the GPU can reach the tensor, as a View in `space` promises.
void require_shared(const Tensor& tensor, std::string_view space);

/// Throws unless the View that was made of the tensor reaches the same elements.
void require_same_elements(const Tensor& tensor, const Memory& view);

}  // namespace kindling::detail

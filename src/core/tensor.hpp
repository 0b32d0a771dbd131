// What is behind a Tensor: its storage, its strides and its place in the gradient graph.

#pragma once

#include <atomic>
#include <cstdint>
#include <kindling/core/tensor.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace kindling::detail {

struct Placement {
  Device device{};
  bool pinned = false;
  /// Whether the pages of a freed tensor may be reused. It is set for the results of operations,
  /// which come and go in loops.
  bool reuses_pages = false;
};

/// Memory with its owner.
struct Allocation {
  std::shared_ptr<void> owner;
  std::byte* data = nullptr;
  std::int64_t bytes = 0;
  /// Whether these are new pages from the system. They read as zero, and each is placed near the
  /// thread that first writes it.
  bool untouched = false;
  /// Whether this is reused GPU memory, for which the default instance may still have work queued.
  bool recycled = false;
};

/// What a tensor and its views share.
struct Storage {
  Allocation allocation;
  Placement placement;
  bool resizable = true;
  std::atomic<std::uint64_t> version = 0;
};

struct Node;

struct TensorImpl {
  std::shared_ptr<Storage> storage;
  std::int64_t offset = 0;
  Shape sizes;
  Shape strides;
  DType dtype = float32;
  Layout layout = strided;
  /// The index and value tensors of a sparse tensor, in the order of part_names.
  std::vector<Tensor> parts;

  bool requires_grad = false;
  /// The tensor's place in the gradient graph, which ops/graph.hpp defines.
  std::shared_ptr<Node> node;
  /// The name of the operation that made `node`; null for a leaf.
  const char* grad_fn = nullptr;
  /// The tensor of which this is a view, unless it has been detached.
  Tensor base;
  /// A view taken under NoGradGuard, through which no gradient passes.
  bool unrecorded = false;
  /// Counts the recorded in-place changes. A view whose count differs from its base's has an
  /// outdated node.
  std::uint64_t rewrites = 0;

  std::byte* data() const {
    std::byte* start = storage->allocation.data;
    return start == nullptr ? nullptr : start + offset * element_size(dtype);
  }
  bool is_outdated_view() const {
    return base.defined() && !unrecorded && base.impl().rewrites != rewrites;
  }
};

/// PyTorch's names for the index and value tensors of a sparse layout.
std::span<const std::string_view> part_names(Layout layout);
/// Their sizes, for a tensor with `nnz` stored values.
std::vector<Shape> part_sizes(std::string_view function, Layout layout, const Shape& sizes,
                              std::int64_t nnz);

Tensor tensor_over(Allocation allocation, Placement placement, const Shape& sizes,
                   const Shape& strides, DType dtype);
Tensor new_sparse(Layout layout, const Shape& sizes, std::vector<Tensor> parts);

/// Gives a tensor with other sizes and strides over the same storage. The gradient graph does not
/// know of it.
Tensor alias(const Tensor& tensor, const Shape& sizes, const Shape& strides, std::int64_t offset);
/// The part of a tensor inside a box, as an alias.
Tensor alias(const Tensor& tensor, const Box& box);

Memory memory_of(const Tensor& tensor);

void require_strided(std::string_view function, const Tensor& tensor);
void require_differentiable(std::string_view function, DType dtype);
/// Throws if writing different values to the elements would have them overwrite each other.
void require_separate_elements(std::string_view function, const Tensor& tensor);

}  // namespace kindling::detail

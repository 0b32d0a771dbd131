// The gradient graph, which knows nothing of any one operation.

#pragma once

#include <functional>
#include <kindling/tensor/tensor.hpp>
#include <memory>
#include <vector>

#include "base/function_ref.hpp"
#include "tensor/storage.hpp"

namespace kindling::detail {

/// Turns the gradient of a result into that of one input.
using Rule = std::function<Tensor(const Tensor& gradient)>;

/// Memory that a rule reads, and its version when the rule was recorded.
struct Watched {
  std::shared_ptr<const Storage> storage;
  std::uint64_t version;
};

struct Node;

struct Edge {
  std::shared_ptr<Node> input;
  Rule rule;  ///< Empty once backward() has freed what it saved.
  std::vector<Watched> watched;
};

/// One recorded result, or a leaf.
struct Node {
  Node() = default;
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  ~Node();

  const char* name = nullptr;
  std::vector<Edge> edges;
  /// A leaf receives its finished gradient here, and keeps the total in `grad`.
  std::function<void(Node& self, const Tensor& gradient)> receive;
  Tensor grad;
};

/// Passes `gradient` from the root to every leaf, joining paths with `add`.
/// Throws before changing anything if a rule cannot run.
void propagate(Node& root, const Tensor& gradient, bool retain_graph,
               FunctionRef<Tensor(const Tensor&, const Tensor&)> add);

}  // namespace kindling::detail

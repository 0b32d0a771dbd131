// The gradient graph, and recording operations in it.

#pragma once

#include <functional>
#include <initializer_list>
#include <kindling/core/tensor.hpp>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/tensor.hpp"
#include "core/utility.hpp"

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

struct Dependence {
  Tensor input;
  /// Its result may be broadcast, or of another dtype or device: the recorder undoes that.
  /// It must capture only detached tensors, or the graph would own itself.
  Rule rule;
  /// The tensors whose values the rule reads.
  std::vector<Tensor> reads{};
};

/// Gives the tensor's node in the graph, which it makes or renews if need be.
std::shared_ptr<Node> node_of(const Tensor& tensor);
void require_real_gradient(std::string_view function, const Tensor& tensor);

/// Whether an operation on this tensor would be recorded.
bool is_tracked(const Tensor& tensor);

/// Gives `result` a node, if any input is tracked. `name` is PyTorch's, and must outlive the graph.
Tensor record_all(Tensor result, const char* name, std::span<const Dependence> dependences);
inline Tensor record(Tensor result, const char* name,
                     std::initializer_list<Dependence> dependences) {
  return record_all(std::move(result), name, dependences);
}

/// Gives a view of `tensor` with other sizes and strides, and records the rule that leads back to
/// it.
Tensor record_view(const Tensor& tensor, const Shape& sizes, const Shape& strides,
                   std::int64_t offset, const char* name, Rule rule);

/// Throws if the graph cannot follow an in-place change of `tensor`. `source` may be undefined.
void require_changeable(std::string_view function, const Tensor& tensor, const Tensor& source);

/// Notes that `tensor` now holds the values of `source` or, if that is undefined, constants.
void record_overwrite(const Tensor& tensor, const char* name, const Tensor& source);

inline Tensor unchanged(const Tensor& gradient) { return gradient; }

}  // namespace kindling::detail

// Passes gradients through a graph, without recursion.

#include "autograd/graph.hpp"

#include <kindling/tensor/grad_mode.hpp>
#include <unordered_map>
#include <utility>

#include "base/fail.hpp"

namespace kindling::detail {
namespace {

struct Pending {
  std::int64_t paths = 0;
  Tensor gradient;
};

void require_runnable(const Node& node, const Edge& edge) {
  if (!edge.rule) {
    fail("backward", "an earlier backward() freed the tensors that ", node.name,
         " saved; give that one retain_graph");
  }
  for (const Watched& watched : edge.watched) {
    if (watched.storage->version != watched.version) {
      fail("backward", "a tensor that ", node.name,
           " saved was changed in place: expected version ", watched.version, ", got ",
           watched.storage->version.load());
    }
  }
}

std::unordered_map<const Node*, Pending> count_paths(const Node& root) {
  std::unordered_map<const Node*, Pending> pending;
  for (std::vector<const Node*> unseen{&root}; !unseen.empty();) {
    const Node& node = *unseen.back();
    unseen.pop_back();
    for (const Edge& edge : node.edges) {
      require_runnable(node, edge);
      if (pending[edge.input.get()].paths++ == 0) unseen.push_back(edge.input.get());
    }
  }
  return pending;
}

}  // namespace

// Letting each node destroy its inputs would recurse as deep as the chain is long.
Node::~Node() {
  std::vector<Edge> doomed = std::move(edges);
  while (!doomed.empty()) {
    const std::shared_ptr<Node> input = std::move(doomed.back().input);
    doomed.pop_back();
    if (input.use_count() != 1) continue;
    std::move(input->edges.begin(), input->edges.end(), std::back_inserter(doomed));
    input->edges.clear();
  }
}

void propagate(Node& root, const Tensor& gradient, bool retain_graph,
               FunctionRef<Tensor(const Tensor&, const Tensor&)> add) {
  const NoGradGuard no_grad;
  auto pending = count_paths(root);
  pending[&root].gradient = gradient;
  // Leaves come last: a rule may have saved the very gradient that a leaf is about to add to.
  std::vector<std::pair<Node*, Tensor>> finished_leaves;
  for (std::vector<Node*> ready{&root}; !ready.empty();) {
    Node& node = *ready.back();
    ready.pop_back();
    const Tensor total = std::exchange(pending[&node].gradient, {});
    if (node.receive) finished_leaves.emplace_back(&node, total);
    for (Edge& edge : node.edges) {
      Pending& input = pending[edge.input.get()];
      const Tensor share = edge.rule(total);
      input.gradient = input.gradient.defined() ? add(input.gradient, share) : share;
      if (--input.paths == 0) ready.push_back(edge.input.get());
      if (!retain_graph && !edge.watched.empty()) {
        edge.rule = nullptr;
        edge.watched.clear();
      }
    }
  }
  for (auto& [leaf, total] : finished_leaves) leaf->receive(*leaf, std::exchange(total, {}));
}

}  // namespace kindling::detail

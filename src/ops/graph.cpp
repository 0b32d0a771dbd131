// Records operations, and passes gradients back through them.

#include "ops/graph.hpp"

#include <kindling/core/tensor.hpp>
#include <kindling/factories/factories.hpp>
#include <kindling/ops/ops.hpp>
#include <unordered_map>
#include <utility>

#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "loops/copy.hpp"

namespace kindling {
namespace detail {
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

namespace {

/// Sums a gradient over the dimensions along which a tensor of `sizes` was broadcast.
Tensor sum_to_size(const Tensor& gradient, const Shape& sizes) {
  if (gradient.sizes() == sizes) return gradient;
  const std::size_t added = gradient.sizes().size() - sizes.size();
  Shape dims;
  for (std::size_t d = 0; d < gradient.sizes().size(); ++d) {
    if (d < added || sizes[d - added] != gradient.sizes()[d])
      dims.push_back(static_cast<std::int64_t>(d));
  }
  return gradient.sum({.dim = dims}).reshape(sizes);
}

/// The place of a view in its base. It does not keep their memory alive.
class Window {
 public:
  Window(const Tensor& view, const Tensor& base)
      : base_sizes_(base.sizes()),
        base_strides_(base.strides()),
        sizes_(view.sizes()),
        strides_(view.strides()),
        offset_(view.storage_offset() - base.storage_offset()) {}

  /// A tensor laid out as the base, with `values` repeated over it.
  Tensor like_base(const Tensor& values) const {
    Tensor whole =
        new_strided("backward", base_sizes_, base_strides_, values.dtype(), {values.device()});
    copy_elements(whole, values);
    return whole;
  }

  Tensor within(const Tensor& whole) const { return alias(whole, sizes_, strides_, offset_); }

  /// The base's gradient, given the view's.
  Tensor spread(const Tensor& gradient) const {
    Shape distinct = sizes_;
    for (std::size_t d = 0; d < distinct.size(); ++d) {
      if (strides_[d] == 0 && distinct[d] > 1) distinct[d] = 1;
    }
    Tensor whole = like_base(zeros({}, {.dtype = gradient.dtype(), .device = gradient.device()}));
    copy_elements(alias(whole, distinct, strides_, offset_), sum_to_size(gradient, distinct));
    return whole;
  }

 private:
  Shape base_sizes_, base_strides_, sizes_, strides_;
  std::int64_t offset_;
};

std::shared_ptr<Node> new_leaf(const Tensor& tensor) {
  auto node = std::make_shared<Node>();
  node->receive = [strides = preserved_strides(tensor.sizes(), tensor.strides())](
                      Node& leaf, const Tensor& gradient) {
    if (leaf.grad.defined()) {
      leaf.grad.add_(gradient);
    } else {
      leaf.grad = copy_as(gradient, strides, gradient.dtype(), {gradient.device()});
    }
  };
  return node;
}

Edge edge_to(const Dependence& dependence) {
  const Tensor& input = dependence.input;
  Edge edge{node_of(input),
            [rule = dependence.rule, sizes = input.sizes(), dtype = input.dtype(),
             device = input.device()](const Tensor& gradient) {
              return sum_to_size(rule(gradient), sizes).to(dtype).to(device);
            },
            {}};
  for (const Tensor& read : dependence.reads)
    edge.watched.push_back({read.impl().storage, read.version()});
  return edge;
}

}  // namespace

std::shared_ptr<Node> node_of(const Tensor& tensor) {
  TensorImpl& impl = tensor.impl();
  if (impl.is_outdated_view()) {
    impl.rewrites = impl.base.impl().rewrites;
    const Window window(tensor, impl.base);
    record(tensor, "AsStridedBackward0",
           {{impl.base, [window](const Tensor& gradient) { return window.spread(gradient); }}});
  }
  if (!impl.node) impl.node = new_leaf(tensor);
  return impl.node;
}

void require_real_gradient(std::string_view function, const Tensor& tensor) {
  if (is_floating_point(tensor.dtype()) && tensor.layout() == strided) return;
  fail(function, "gradients need a strided tensor of a real floating-point dtype, got ",
       tensor.layout(), ' ', tensor.dtype(), "; detach() it or use NoGradGuard");
}

bool is_tracked(const Tensor& tensor) {
  return is_grad_enabled() && tensor.defined() && tensor.requires_grad();
}

Tensor record_all(Tensor result, const char* name, std::span<const Dependence> dependences) {
  std::vector<Edge> edges;
  for (const Dependence& dependence : dependences) {
    if (!is_tracked(dependence.input)) continue;
    require_real_gradient(name, dependence.input);
    require_real_gradient(name, result);
    edges.push_back(edge_to(dependence));
  }
  if (edges.empty()) return result;
  TensorImpl& impl = result.impl();
  impl.node = std::make_shared<Node>();
  impl.node->name = impl.grad_fn = name;
  impl.node->edges = std::move(edges);
  impl.requires_grad = true;
  return result;
}

Tensor record_view(const Tensor& tensor, const Shape& sizes, const Shape& strides,
                   std::int64_t offset, const char* name, Rule rule) {
  Tensor view = alias(tensor, sizes, strides, offset);
  TensorImpl& impl = view.impl();
  impl.base = tensor.impl().base.defined() ? tensor.impl().base : tensor;
  impl.rewrites = impl.base.impl().rewrites;
  impl.unrecorded = tensor.impl().unrecorded || !is_grad_enabled();
  if (!is_tracked(tensor)) return view;
  return record(view, name, {{tensor, std::move(rule)}});
}

void require_changeable(std::string_view function, const Tensor& tensor, const Tensor& source) {
  const TensorImpl& impl = tensor.impl();
  const Tensor& base = impl.base.defined() ? impl.base : tensor;
  const bool takes_gradient = is_tracked(source) && is_floating_point(real_dtype(tensor.dtype()));
  if (!is_tracked(base) && !takes_gradient) return;
  if (base.requires_grad() && base.is_leaf()) {
    fail(function, impl.base.defined() ? "a view of " : "",
         "a leaf that requires grad cannot be changed in place; use NoGradGuard");
  }
  if (impl.unrecorded) {
    fail(function, "a view taken under NoGradGuard cannot be changed in place outside it");
  }
  require_real_gradient(function, tensor);
  if (takes_gradient) require_real_gradient(function, source);
  require_separate_elements(function, tensor);
  require_separate_elements(function, base);
}

void record_overwrite(const Tensor& tensor, const char* name, const Tensor& source) {
  if (!is_grad_enabled() || !is_floating_point(tensor.dtype()) || tensor.layout() != strided)
    return;
  const bool is_view = tensor.impl().base.defined();
  const Tensor base = is_view ? tensor.impl().base : tensor;
  if (!is_tracked(base) && !is_tracked(source)) return;
  const Window window(tensor, base);
  const auto outside = [window](const Tensor& gradient) {
    Tensor whole = window.like_base(gradient);
    window.within(whole).zero_();
    return whole;
  };
  const auto inside = [window](const Tensor& gradient) {
    return window.within(window.like_base(gradient));
  };
  record(base, is_view ? "CopySlices" : name, {{base, outside}, {source, inside}});
  ++base.impl().rewrites;
}

}  // namespace detail

using detail::fail;

const Tensor& Tensor::requires_grad_(bool requires_grad) const {
  if (!is_leaf()) {
    if (requires_grad) return *this;
    fail("requires_grad_", "only a leaf can stop requiring grad; use detach()");
  }
  if (requires_grad) {
    detail::require_differentiable("requires_grad_", dtype());
    impl_->base = {};
    impl_->unrecorded = false;
  }
  impl_->requires_grad = requires_grad;
  return *this;
}

Tensor Tensor::grad() const { return impl().node ? impl_->node->grad : Tensor(); }

void Tensor::reset_grad() const {
  if (impl().node) impl_->node->grad = {};
}

void Tensor::backward(const BackwardOptions& options) const {
  if (numel() != 1) {
    fail("backward", "expected a scalar, got size ", sizes(), "; reduce it or pass a gradient");
  }
  backward(ones(sizes(), {.dtype = dtype(), .device = device()}), options);
}

void Tensor::backward(const Tensor& gradient, const BackwardOptions& options) const {
  const detail::Region region("backward");
  if (!requires_grad()) fail("backward", "the tensor does not require grad, so it has no graph");
  detail::require_real_gradient("backward", *this);
  detail::require_strided("backward", gradient);
  if (gradient.sizes() != sizes()) {
    fail("backward", "expected a gradient of size ", sizes(), ", got ", gradient.sizes());
  }
  if (impl_->is_outdated_view() && !is_grad_enabled()) {
    fail("backward", "the base of this view has changed; call backward() outside NoGradGuard");
  }
  detail::propagate(*detail::node_of(*this), gradient.detach().to(dtype()).to(device()),
                    options.retain_graph,
                    [](const Tensor& first, const Tensor& second) { return first + second; });
}

}  // namespace kindling

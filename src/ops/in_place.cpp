// The operations that change a tensor.

#include <kindling/ops/ops.hpp>

#include "backend/runtime.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "factories/build.hpp"
#include "loops/copy.hpp"
#include "ops/graph.hpp"
#include "ops/operands.hpp"

namespace kindling {
namespace {

using detail::fail;

void require_assignable(std::string_view function, const Tensor& tensor, const Tensor& source) {
  detail::require_strided(function, tensor);
  detail::require_strided(function, source);
  if (detail::broadcast_sizes(function, tensor.sizes(), source.sizes()) != tensor.sizes()) {
    fail(function, "size ", source.sizes(), " does not broadcast to ", tensor.sizes());
  }
  detail::require_separate_elements(function, tensor);
  detail::require_changeable(function, tensor, source);
}

void assign(const Tensor& tensor, const char* name, const Tensor& source) {
  detail::copy_elements(tensor, source);
  ++tensor.impl().storage->version;
  detail::record_overwrite(tensor, name, source);
}

bool may_overlap(const Tensor& a, const Tensor& b) {
  const auto begin = [](const Tensor& t) { return reinterpret_cast<std::uintptr_t>(t.data_ptr()); };
  const auto end = [&](const Tensor& t) {
    return begin(t) + detail::span_of(t.sizes(), t.strides()) * t.element_size();
  };
  return begin(a) < end(b) && begin(b) < end(a);
}

/// Updates in place and returns true, if there is no gradient to record, no overlap and no
/// promotion.
bool try_directly(std::string_view function, detail::Update kind, const Tensor& x,
                  const Operand& other) {
  if (!x.defined() || x.dtype() == bool_ || x.device().is_meta()) return false;
  const auto in = detail::promote(function, x, other, kind == detail::Update::div);
  const bool is_bool = other.tensor() != nullptr ? in.b.dtype() == bool_ : other.number().is_bool();
  if (is_bool || in.dtype != x.dtype() || in.device != x.device() || detail::is_tracked(x) ||
      detail::is_tracked(x.impl().base) || detail::is_tracked(in.b) ||
      (!in.b.is_same(x) && may_overlap(x, in.b)))
    return false;
  const detail::Region region(function);
  require_assignable(function, x, in.b);
  detail::require_kokkos(function);
  detail::update_directly(kind, x, in);
  ++x.impl().storage->version;
  return true;
}

/// Any other update is computed out of place and then copied, so that one gradient rule serves both
/// forms.
void update(std::string_view function, const char* name, const Tensor& tensor,
            detail::FunctionRef<Tensor()> compute) {
  const Tensor result = detail::on_behalf_of(function, compute);
  require_assignable(function, tensor, result);
  if (detail::category(result.dtype()) > detail::category(tensor.dtype())) {
    fail(function, "the result is ", result.dtype(), ", which a tensor of ", tensor.dtype(),
         " cannot hold");
  }
  assign(tensor, name, result);
}

void scale(std::string_view function, const char* name,
           Tensor (*operation)(const Operand&, const Operand&), const Tensor& x,
           const Operand& other) {
  // The other operand's gradient needs the values that are about to be overwritten.
  const Tensor* factor = other.tensor();
  const Tensor before = factor != nullptr && detail::is_tracked(*factor) ? x.clone() : x;
  update(function, name, x, [&] {
    return operation(before, factor != nullptr && factor->is_same(x) ? before : other);
  });
}

void fill_as(std::string_view function, const char* name, const Tensor& tensor,
             std::string_view factory, const detail::Arguments& arguments,
             const GeneratorOption& options = {}) {
  detail::require_changeable(function, tensor, {});
  detail::overwrite(function, tensor, factory, arguments, options);
  detail::record_overwrite(tensor, name, {});
}

}  // namespace

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter): an assignment returns its left side
const Tensor& operator+=(const Tensor& x, const Operand& other) {
  if (try_directly("add_", detail::Update::add, x, other)) return x;
  update("add_", "AddBackward0", x, [&] { return add(x, other); });
  return x;
}

const Tensor& operator-=(const Tensor& x, const Operand& other) {
  if (try_directly("sub_", detail::Update::sub, x, other)) return x;
  update("sub_", "SubBackward0", x, [&] { return sub(x, other); });
  return x;
}

const Tensor& operator*=(const Tensor& x, const Operand& other) {
  if (!try_directly("mul_", detail::Update::mul, x, other))
    scale("mul_", "MulBackward0", mul, x, other);
  return x;
}

const Tensor& operator/=(const Tensor& x, const Operand& other) {
  if (!try_directly("div_", detail::Update::div, x, other))
    scale("div_", "DivBackward0", kindling::div, x, other);
  return x;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

const Tensor& Tensor::add_(const Tensor& other) const { return *this += other; }
const Tensor& Tensor::add_(const Scalar& other) const { return *this += other; }
const Tensor& Tensor::sub_(const Tensor& other) const { return *this -= other; }
const Tensor& Tensor::sub_(const Scalar& other) const { return *this -= other; }
const Tensor& Tensor::mul_(const Tensor& other) const { return *this *= other; }
const Tensor& Tensor::mul_(const Scalar& other) const { return *this *= other; }
const Tensor& Tensor::div_(const Tensor& other) const { return *this /= other; }
const Tensor& Tensor::div_(const Scalar& other) const { return *this /= other; }

const Tensor& Tensor::masked_fill_(const Tensor& mask, const Scalar& value) const {
  update("masked_fill_", "MaskedFillBackward0", *this, [&] {
    return where(mask, full({}, value, {.dtype = dtype(), .device = device()}), *this);
  });
  return *this;
}

const Tensor& Tensor::copy_(const Tensor& source) const {
  require_assignable("copy_", *this, source);
  detail::on_behalf_of("copy_", [&] {
    // The overlap is checked by address, since two tensors may have borrowed the same View.
    assign(*this, "CopyBackwards", may_overlap(*this, source) ? source.clone() : source);
  });
  return *this;
}

// NOLINTNEXTLINE(bugprone-unhandled-self-assignment): copy_ allows any overlap
Tensor& Tensor::operator=(const Tensor& source) && {
  detail::on_behalf_of("operator=", [&] { copy_(source); });
  return *this;
}

Tensor& Tensor::operator=(const Scalar& value) && {
  detail::on_behalf_of("operator=", [&] { fill_(value); });
  return *this;
}

const Tensor& Tensor::zero_() const {
  fill_as("zero_", "ZeroBackward0", *this, "zeros", {});
  return *this;
}

const Tensor& Tensor::fill_(const Scalar& value) const {
  fill_as("fill_", "FillBackward2", *this, "full", {value});
  return *this;
}

const Tensor& Tensor::normal_(double mean, double std, const GeneratorOption& options) const {
  fill_as("normal_", "NormalBackward0", *this, "normal", {mean, std}, options);
  return *this;
}

const Tensor& Tensor::uniform_(double low, double high, const GeneratorOption& options) const {
  fill_as("uniform_", "UniformBackward0", *this, "uniform", {low, high}, options);
  return *this;
}

const Tensor& Tensor::bernoulli_(double p, const GeneratorOption& options) const {
  fill_as("bernoulli_", "BernoulliBackward2", *this, "bernoulli", {p}, options);
  return *this;
}

const Tensor& Tensor::log_normal_(double mean, double std, const GeneratorOption& options) const {
  fill_as("log_normal_", "LogNormalBackward0", *this, "log_normal", {mean, std}, options);
  return *this;
}

const Tensor& Tensor::exponential_(double lambd, const GeneratorOption& options) const {
  fill_as("exponential_", "ExponentialBackward0", *this, "exponential", {lambd}, options);
  return *this;
}

const Tensor& Tensor::log_normal_(double mean, double std) const {
  return log_normal_(mean, std, {});
}
const Tensor& Tensor::exponential_(double lambd) const { return exponential_(lambd, {}); }
const Tensor& Tensor::normal_(double mean, double std) const { return normal_(mean, std, {}); }
const Tensor& Tensor::uniform_(double low, double high) const { return uniform_(low, high, {}); }
const Tensor& Tensor::bernoulli_(double p) const { return bernoulli_(p, {}); }

}  // namespace kindling

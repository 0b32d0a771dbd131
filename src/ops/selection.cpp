// The operations that choose elements: by a mask, by a diagonal or by an index.

#include <kindling/factories/factories.hpp>
#include <kindling/ops/ops.hpp>

#include "backend/memory.hpp"
#include "backend/runtime.hpp"
#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "loops/copy.hpp"
#include "loops/elements.hpp"
#include "ops/graph.hpp"
#include "ops/operands.hpp"

namespace kindling {
namespace detail {
namespace {

template <class T>
struct ChooseByMask {
  StorageView<T> result;
  StorageView<const bool> mask;
  StorageView<const T> a;
  StorageView<const T> b;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    result(at[0]) = mask(at[1]) ? a(at[2]) : b(at[3]);
  }
};

template <class T>
struct ChooseByIndex {
  StorageView<T> result;
  StorageView<const T> from;
  StorageView<const std::int64_t> index;
  std::int64_t stride;
  KOKKOS_FUNCTION void operator()(const std::int64_t* at) const {
    result(at[0]) = from(at[1] + index(at[2]) * stride);
  }
};

Tensor operand_on(Device device, DType dtype, const Operand& operand) {
  if (const Tensor* tensor = operand.tensor()) return tensor->detach().to(dtype).to(device);
  return on_behalf_of(
      "where", [&] { return full({}, operand.number(), {.dtype = dtype, .device = device}); });
}

Tensor choose(const Tensor& mask, const Tensor& a, const Tensor& b) {
  const Shape sizes =
      broadcast_sizes("where", mask.sizes(), broadcast_sizes("where", a.sizes(), b.sizes()));
  checked_bytes("where", sizes, a.dtype());
  Tensor result = new_contiguous("where", sizes, a.dtype(), {a.device()});
  if (a.device().is_meta()) return result;
  const auto spread = [&](const Tensor& x) {
    return broadcast_strides(x.sizes(), x.strides(), sizes);
  };
  const Shape strides[] = {spread(mask), spread(a), spread(b)};
  const LoopNest<4> nest(sizes, {&result.strides(), &strides[0], &strides[1], &strides[2]});
  visit_width(a.element_size(), [&]<class T>(T) {
    for_each_element({"where"}, exec_space_for(a.device()), nest,
                     ChooseByMask<T>{view_of<T>(result), view_of<const bool>(mask),
                                     view_of<const T>(a), view_of<const T>(b)});
  });
  return result;
}

Tensor triangle(std::string_view function, const Tensor& x, bool upper, std::int64_t diagonal) {
  require_strided(function, x);
  if (x.dim() < 2) fail(function, "expected at least 2 dimensions, got size ", x.sizes());
  const auto count = [&](std::int64_t d) {
    return arange(x.numel() == 0 ? 1 : x.size(d), {.device = x.device()});
  };
  const Tensor edge = count(-2).unsqueeze(1) + std::clamp(diagonal, -x.size(-2), x.size(-1));
  const Tensor kept = upper ? ge(count(-1), edge) : le(count(-1), edge);
  return record(where(kept, x.detach(), false), upper ? "TriuBackward0" : "TrilBackward0",
                {{x, [kept](const Tensor& g) { return where(kept, g, 0); }}});
}

Tensor checked_index(const Tensor& x, std::int64_t size, const Tensor& index) {
  require_strided("index_select", index);
  if (index.dtype() != int64 && index.dtype() != int32)
    fail("index_select", "expected an index of int64 or int32, got dtype ", index.dtype());
  if (index.dim() > 1)
    fail("index_select", "expected an index of at most 1 dimensions, got size ", index.sizes());
  if (index.device().is_meta() && !x.device().is_meta())
    fail("index_select", "a meta index has no values");
  if (index.numel() > 0 && !index.device().is_meta()) {
    for (const Scalar end : {index.min().item(), index.max().item()}) {
      if (end.to<std::int64_t>() < 0 || end.to<std::int64_t>() >= size)
        fail("index_select", "expected an index in [0, ", size, "), got ", end);
    }
  }
  return copy_as(index.flatten(), {1}, int64, {x.device()});
}

Tensor gather(const Tensor& x, std::int64_t dim, const Tensor& index) {
  Shape sizes = x.sizes();
  Shape fixed = x.strides();
  Shape along = Shape::filled(sizes.size(), 0);
  sizes[dim] = index.numel();
  fixed[dim] = 0;
  along[dim] = 1;
  checked_bytes("index_select", sizes, x.dtype());
  Tensor result = new_contiguous("index_select", sizes, x.dtype(), {x.device()});
  if (x.device().is_meta()) return result;
  const LoopNest<3> nest(sizes, {&result.strides(), &fixed, &along});
  visit_width(x.element_size(), [&]<class T>(T) {
    for_each_element({"index_select"}, exec_space_for(x.device()), nest,
                     ChooseByIndex<T>{view_of<T>(result), view_of<const T>(x),
                                      view_of<const std::int64_t>(index), x.stride(dim)});
  });
  return result;
}

}  // namespace
}  // namespace detail

Tensor where(const Tensor& condition, const Operand& a, const Operand& b) {
  const detail::Region region("where");
  detail::require_strided("where", condition);
  if (condition.dtype() != bool_)
    detail::fail("where", "expected a condition of bools, got dtype ", condition.dtype());
  const auto in = detail::promote("where", a, b);
  Device device = in.device;
  for (const Tensor& side : {in.a, in.b}) {
    const Device shared = detail::promote("where", condition, side).device;
    if (!shared.is_cpu()) device = shared;
  }
  const Tensor mask = condition.to(device);
  return detail::record(detail::choose(mask, detail::operand_on(device, in.dtype, a),
                                       detail::operand_on(device, in.dtype, b)),
                        "WhereBackward0",
                        {{in.a, [mask](const Tensor& g) { return where(mask, g, 0); }, {mask}},
                         {in.b, [mask](const Tensor& g) { return where(mask, 0, g); }, {mask}}});
}

Tensor Tensor::triu(std::int64_t diagonal) const {
  return detail::triangle("triu", *this, true, diagonal);
}

Tensor Tensor::tril(std::int64_t diagonal) const {
  return detail::triangle("tril", *this, false, diagonal);
}

Tensor Tensor::index_select(std::int64_t dim, const Tensor& index) const {
  const detail::Region region("index_select");
  detail::require_strided("index_select", *this);
  if (sizes().empty()) detail::fail("index_select", "a scalar has no dimension to index");
  dim = detail::wrap_dim("index_select", dim, sizes().size());
  const Tensor places = detail::checked_index(*this, size(dim), index);
  // One slice after another, so that repeated indices add up in a fixed order.
  const auto rule = [places, dim, all = sizes()](const Tensor& g) {
    Tensor whole = g.new_zeros(all);
    if (whole.device().is_meta()) return whole;
    const Tensor known = detail::on_host(places);
    for (std::int64_t k = 0; k < known.numel(); ++k)
      whole.select(dim, known.data<std::int64_t>()[k]).add_(g.select(dim, k));
    return whole;
  };
  return detail::record(detail::gather(*this, dim, places), "IndexSelectBackward0",
                        {{*this, rule}});
}

}  // namespace kindling

// Conversions between layouts. They run on the host, whatever the tensor's device.

#include <cstring>
#include <kindling/factories/factories.hpp>
#include <kindling/ops/ops.hpp>
#include <numeric>

#include "core/dtype.hpp"
#include "core/error.hpp"
#include "core/float_mode.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "loops/copy.hpp"
#include "ops/graph.hpp"

namespace kindling {
namespace {

using detail::fail;

/// What every layout can be turned into: values by their row-major position.
struct Nonzeros {
  std::vector<std::int64_t> positions;
  std::vector<std::byte> values;
};

std::span<const std::int64_t> integers(const Tensor& host) {
  return {host.data<std::int64_t>(), static_cast<std::size_t>(host.numel())};
}

Nonzeros dense_nonzeros(const Tensor& dense) {
  const Tensor host = detail::on_host(dense);
  const Tensor nonzero = host.to(bool_);
  const bool* keep = nonzero.data<bool>();
  const std::int64_t width = host.element_size();
  const auto* bytes = static_cast<const std::byte*>(host.data_ptr());
  Nonzeros nonzeros;
  for (std::int64_t i = 0, count = host.numel(); i < count; ++i) {
    if (!keep[i]) continue;
    nonzeros.positions.push_back(i);
    nonzeros.values.insert(nonzeros.values.end(), bytes + i * width, bytes + (i + 1) * width);
  }
  return nonzeros;
}

std::vector<std::int64_t> coo_positions(const Tensor& tensor) {
  const Tensor indices = detail::on_host(tensor.indices());
  const auto index = integers(indices);
  const std::int64_t nnz = tensor.nnz();
  std::vector<std::int64_t> positions(nnz);
  for (std::int64_t d = 0; d < tensor.dim(); ++d) {
    const std::int64_t size = tensor.sizes()[d];
    for (std::int64_t k = 0; k < nnz; ++k) {
      const std::int64_t at = index[d * nnz + k];
      if (at < 0 || at >= size)
        fail("sparse_coo", "index ", at, " is outside dimension ", d, " of size ", tensor.sizes());
      positions[k] = positions[k] * size + at;
    }
  }
  return positions;
}

std::vector<std::int64_t> csr_positions(const Tensor& tensor) {
  const Tensor row_starts = detail::on_host(tensor.crow_indices());
  const Tensor columns = detail::on_host(tensor.col_indices());
  const std::int64_t height = tensor.size(-2);
  const std::int64_t width = tensor.size(-1);
  const std::int64_t nnz = tensor.nnz();
  std::vector<std::int64_t> positions;
  for (std::int64_t batch = 0; batch * (height + 1) < row_starts.numel(); ++batch) {
    const auto start = integers(row_starts).subspan(batch * (height + 1), height + 1);
    const auto column = integers(columns).subspan(batch * nnz, nnz);
    if (start.front() != 0 || start.back() != nnz || !std::is_sorted(start.begin(), start.end())) {
      fail("sparse_csr", "expected crow_indices that rise from 0 to nnz = ", nnz);
    }
    for (std::int64_t row = 0; row < height; ++row) {
      for (std::int64_t k = start[row]; k < start[row + 1]; ++k) {
        if (column[k] < 0 || column[k] >= width)
          fail("sparse_csr", "column ", column[k], " is outside size ", tensor.sizes());
        positions.push_back((batch * height + row) * width + column[k]);
      }
    }
  }
  return positions;
}

void add_element(DType dtype, std::byte* total, const std::byte* term) {
  const detail::StandardFloatMode float_mode;
  detail::visit_dtype(dtype, [&](auto sum) {
    using T = decltype(sum);
    T other;
    std::memcpy(&sum, total, sizeof sum);
    std::memcpy(&other, term, sizeof other);
    if constexpr (detail::has_parts<T>) {
      sum = {sum.re + other.re, sum.im + other.im};
    } else if constexpr (std::is_integral_v<T>) {
      sum = static_cast<T>(static_cast<std::uint64_t>(sum) + static_cast<std::uint64_t>(other));
    } else {
      sum = sum + other;
    }
    std::memcpy(total, &sum, sizeof sum);
  });
}

/// Sorted, with each position once.
Nonzeros nonzeros_of(const Tensor& tensor) {
  if (tensor.layout() == strided) return dense_nonzeros(tensor.detach());
  const auto positions =
      tensor.layout() == sparse_coo ? coo_positions(tensor) : csr_positions(tensor);
  const Tensor values = detail::on_host(tensor.values());
  const std::int64_t width = values.element_size();
  std::vector<std::int64_t> order(positions.size());
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&](auto a, auto b) {
    return std::pair(positions[a], a) < std::pair(positions[b], b);
  });
  Nonzeros nonzeros;
  for (const std::int64_t k : order) {
    const std::byte* value = static_cast<const std::byte*>(values.data_ptr()) + k * width;
    if (!nonzeros.positions.empty() && nonzeros.positions.back() == positions[k]) {
      add_element(values.dtype(), &nonzeros.values[nonzeros.values.size() - width], value);
    } else {
      nonzeros.positions.push_back(positions[k]);
      nonzeros.values.insert(nonzeros.values.end(), value, value + width);
    }
  }
  return nonzeros;
}

std::vector<Tensor> coo_indices(const Nonzeros& nonzeros, const Shape& sizes) {
  const std::size_t nnz = nonzeros.positions.size();
  std::vector<std::int64_t> indices(sizes.size() * nnz);
  for (std::size_t k = 0; k < nnz; ++k) {
    const Shape index = detail::unravel(nonzeros.positions[k], sizes);
    for (std::size_t d = 0; d < sizes.size(); ++d) indices[d * nnz + k] = index[d];
  }
  return {from_values(indices, {sizes.size(), nnz}, {.device = "cpu"})};
}

std::vector<Tensor> csr_indices(const Nonzeros& nonzeros, const Shape& sizes) {
  const Tensor row_starts = zeros(detail::part_sizes("to_sparse", sparse_csr, sizes, 0)[0],
                                  {.dtype = int64, .device = "cpu"});
  auto* start = row_starts.data<std::int64_t>();
  const std::int64_t height = sizes[sizes.size() - 2];
  std::vector<std::int64_t> columns;
  for (const std::int64_t position : nonzeros.positions) {
    const std::int64_t row = position / sizes.back();
    ++start[row + row / height + 1];
    columns.push_back(position % sizes.back());
  }
  for (std::int64_t first = 0; first < row_starts.numel(); first += height + 1) {
    std::partial_sum(start + first, start + first + height + 1, start + first);
    if (start[first + height] != start[height]) {
      fail("to_sparse", "sparse_csr needs as many values in every matrix of a batch, got ",
           start[height], " and ", start[first + height]);
    }
  }
  const std::int64_t nnz = row_starts.numel() == 0 ? 0 : start[height];
  return {row_starts,
          from_values(columns, detail::part_sizes("to_sparse", sparse_csr, sizes, nnz)[1],
                      {.device = "cpu"})};
}

void refuse_gradient(std::string_view function, const Tensor& tensor) {
  if (detail::is_tracked(tensor)) {
    fail(function, "no gradient passes through a sparse tensor; detach() it or use NoGradGuard");
  }
}

Tensor checked_sparse(std::string_view function, Layout layout, const Shape& size,
                      std::vector<Tensor> parts) {
  detail::checked_numel(function, size);
  const Tensor values = parts.back();
  refuse_gradient(function, values);
  const auto expected =
      detail::part_sizes(function, layout, size, values.dim() == 0 ? 0 : values.size(-1));
  for (std::size_t p = 0; p < parts.size(); ++p) {
    const bool is_index = p + 1 < parts.size();
    detail::require_strided(function, parts[p]);
    if (parts[p].sizes() != expected[p] || (is_index && !is_integer(parts[p].dtype()))) {
      fail(function, "expected ", is_index ? "integer " : "", detail::part_names(layout)[p],
           " of size ", expected[p], ", got ", parts[p].dtype(), ' ', parts[p].sizes());
    }
    parts[p] = detail::copy_as(parts[p], detail::row_major_strides(expected[p]),
                               is_index ? int64 : values.dtype(), {values.device()});
  }
  Tensor result = detail::new_sparse(layout, size, std::move(parts));
  if (!values.device().is_meta()) (layout == sparse_coo ? coo_positions : csr_positions)(result);
  return result;
}

}  // namespace

Tensor Tensor::to_dense() const {
  if (layout() == strided) return *this;
  refuse_gradient("to_dense", *this);
  if (device().is_meta()) return empty(sizes(), {.dtype = dtype(), .device = device()});
  const Nonzeros nonzeros = nonzeros_of(*this);
  const Tensor dense = zeros(sizes(), {.dtype = dtype(), .device = "cpu"});
  auto* bytes = static_cast<std::byte*>(dense.data_ptr());
  const std::int64_t width = element_size();
  for (std::size_t k = 0; k < nonzeros.positions.size(); ++k) {
    std::memcpy(bytes + nonzeros.positions[k] * width, &nonzeros.values[k * width], width);
  }
  return dense.to(device());
}

Tensor Tensor::to_sparse(Layout layout) const {
  if (layout == strided) fail("to_sparse", "expected a sparse layout, got strided; see to_dense()");
  if (layout == this->layout()) return *this;
  refuse_gradient("to_sparse", *this);
  if (device().is_meta()) fail("to_sparse", "a meta tensor has no values to tell from zero");
  const Nonzeros nonzeros = nonzeros_of(*this);
  std::vector<Tensor> parts = (layout == sparse_coo ? coo_indices : csr_indices)(nonzeros, sizes());
  const Shape stored =
      layout == sparse_coo ? Shape{nonzeros.positions.size()} : parts.back().sizes();
  parts.push_back(detail::from_elements(nonzeros.values.data(), nonzeros.positions.size(), dtype(),
                                        stored, {.device = "cpu"}));
  return detail::new_sparse(layout, sizes(), std::move(parts)).to(device());
}

Tensor sparse_csr_tensor(const Tensor& crow_indices, const Tensor& col_indices,
                         const Tensor& values, const Shape& size) {
  return checked_sparse("sparse_csr_tensor", sparse_csr, size, {crow_indices, col_indices, values});
}

Tensor sparse_coo_tensor(const Tensor& indices, const Tensor& values, const Shape& size) {
  return checked_sparse("sparse_coo_tensor", sparse_coo, size, {indices, values});
}

}  // namespace kindling

// Brings rows into the order of their ids.

#include <kindling/distributed/rows.hpp>

#include "base/fail.hpp"
#include "distributed/row_routes.hpp"
#include "fill/copy.hpp"
#include "tensor/strides.hpp"
#include "tensor/tensor_impl.hpp"

namespace kindling {
namespace detail {
namespace {

constexpr std::string_view rows_name = "Rows";

/// Of the whole tensor.
Shape checked_sizes(const Tensor& ids, const Tensor& values, std::int64_t count) {
  require_strided(rows_name, ids);
  require_strided(rows_name, values);
  if (values.device().is_meta()) fail(rows_name, "a meta tensor has no values");
  checked_row_bytes(rows_name, values.sizes(), values.dtype());
  if (ids.dim() == 1 && values.size(0) != ids.numel())
    fail(rows_name, "expected a row for each of ", ids.numel(), " ids, got size ", values.sizes());
  Shape sizes = values.sizes();
  sizes[0] = count;
  checked_bytes(rows_name, sizes, values.dtype());
  return sizes;
}

/// Among one id more than a rank keeps there must be a repeat, so no more are needed to name one.
void require_each_once(const std::vector<std::int64_t>& ids, std::int64_t first,
                       std::int64_t kept) {
  // And the first that is missing is among the first so many.
  std::vector<bool> seen(std::min(kept, std::ssize(ids) + 1));
  for (const std::int64_t id : ids) {
    if (id - first >= std::ssize(seen)) continue;
    if (seen[id - first]) fail(rows_name, "the id ", id, " is given more than once");
    seen[id - first] = true;
  }
  const auto missing = std::find(seen.begin(), seen.end(), false);
  if (missing != seen.end())
    fail(rows_name, "no rank gives the id ", first + (missing - seen.begin()));
}

DistributedTensor in_order(const Tensor& ids, const Tensor& values, std::int64_t count,
                           const Team& team) {
  Shape sizes;
  team.agree([&] { sizes = checked_sizes(ids, values, count); });
  team.require_same(rows_name, "the whole tensor", concat(values.dtype(), ' ', sizes));
  RowRoutes routes(rows_name, ids, count, team);
  const std::vector<std::int64_t> arrived =
      routes.next_round(std::min(routes.kept(), INT64_MAX - 1) + 1);
  Box box{Shape::filled(sizes.size(), 0), sizes};
  box.offset[0] = routes.first_kept();
  box.extent[0] = routes.kept();

  const std::int64_t row_bytes = checked_row_bytes(rows_name, sizes, values.dtype());
  team.agree([&] { require_each_once(arrived, routes.first_kept(), routes.kept()); });
  // Each rank now keeps as many rows as it gave, so one buffer serves for both.
  Tensor own;
  Tensor received;
  team.agree([&] {
    own = new_contiguous(rows_name, box.extent, values.dtype(), {});
    const Tensor given = on_host(values);
    for (std::int64_t i = 0; i < routes.kept(); ++i) {
      std::copy_n(given.impl().data() + routes.order()[i] * row_bytes, row_bytes,
                  own.impl().data() + i * row_bytes);
    }
    received = new_contiguous(rows_name, box.extent, values.dtype(), {});
  });
  routes.send(own.data_ptr(), received.data_ptr(), row_bytes);
  for (std::int64_t i = 0; i < routes.kept(); ++i) {
    std::copy_n(received.impl().data() + i * row_bytes, row_bytes,
                own.impl().data() + (arrived[i] - routes.first_kept()) * row_bytes);
  }
  return {Partition::from_box(sizes, team.comm(), box), own};
}

}  // namespace
}  // namespace detail

Rows::Rows(const TensorOrView& ids, const TensorOrView& values, std::int64_t count, MPI_Comm comm)
    : DistributedTensor(detail::in_order(ids, values, count, detail::Team(comm))) {}

}  // namespace kindling

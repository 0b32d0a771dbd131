// Moves ids and rows between the ranks that name them and those that keep them in order.

#include "distributed/rows.hpp"

#include <climits>
#include <kindling/distributed.hpp>
#include <numeric>

#include "backend/memory.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "loops/copy.hpp"
#include "loops/rows.hpp"

namespace kindling {
namespace detail {
namespace {

Tensor checked_ids(std::string_view function, const Tensor& ids, std::int64_t rows) {
  require_strided(function, ids);
  if (ids.dim() != 1 || !is_integer(ids.dtype()) || ids.device().is_meta()) {
    fail(function, "expected ids that are integers with one dimension, got ", ids.dtype(),
         " of size ", ids.sizes(), " on ", ids.device());
  }
  if (ids.numel() >= INT_MAX)
    fail(function, "expected fewer than 2^31 - 1 ids on a rank, got ", ids.numel());
  const Tensor given = on_host(ids);
  require_ids_below(function, {given.data_ptr(), given.dtype(), 1}, given.numel(), rows);
  return given.dtype() == int64 ? given : copy_as(given, {1}, int64, {});
}

}  // namespace

RowRoutes::RowRoutes(std::string_view function, const Tensor& ids, std::int64_t rows,
                     const Communicator& communicator)
    : communicator_(communicator) {
  Tensor own;
  communicator.throw_on_all_if_any_fails([&] { own = checked_ids(function, ids, rows); });
  divide_rows(own.numel(), rows);
  communicator.throw_on_all_if_any_fails(
      [&] { sort_by_keeper(own.data<std::int64_t>(), static_cast<int>(own.numel())); });
}

void RowRoutes::divide_rows(std::int64_t own, std::int64_t rows) {
  boundaries_ = communicator_.all_gather(own);
  boundaries_.push_back(0);
  std::exclusive_scan(boundaries_.begin(), boundaries_.end(), boundaries_.begin(), std::int64_t{0});
  const std::int64_t named = std::max<std::int64_t>(boundaries_.back(), 1);
  for (std::int64_t& boundary : boundaries_)
    boundary = static_cast<std::int64_t>(static_cast<__int128_t>(boundary) * rows / named);
  boundaries_.back() = rows;
}

void RowRoutes::sort_by_keeper(const std::int64_t* ids, int count) {
  const auto keeper_of = [&](std::int64_t id) {
    return std::ranges::upper_bound(boundaries_, id) - boundaries_.begin() - 1;
  };
  waiting_.resize(communicator_.size());
  for (int p = 0; p < count; ++p) ++waiting_[keeper_of(ids[p])];
  outgoing_ =
      incoming_ = {std::vector<int>(communicator_.size()), std::vector<int>(communicator_.size())};
  std::exclusive_scan(waiting_.begin(), waiting_.end(), outgoing_.starts.begin(), 0);
  std::vector<int> next = outgoing_.starts;
  order_.resize(count);
  ordered_ids_.resize(count);
  for (int p = 0; p < count; ++p) {
    const int place = next[keeper_of(ids[p])]++;
    order_[place] = p;
    ordered_ids_[place] = ids[p];
  }
}

std::vector<std::int64_t> RowRoutes::next_round(std::int64_t room) {
  incoming_.counts = communicator_.all_to_all(waiting_);
  int taken = 0;
  for (int rank = 0; rank < communicator_.size(); ++rank) {
    incoming_.starts[rank] = taken;
    int& count = incoming_.counts[rank];
    taken += count =
        static_cast<int>(std::min<std::int64_t>({count, room - taken, INT_MAX - taken}));
    outgoing_.starts[rank] += outgoing_.counts[rank];
  }
  outgoing_.counts = communicator_.all_to_all(incoming_.counts);
  for (int rank = 0; rank < communicator_.size(); ++rank) waiting_[rank] -= outgoing_.counts[rank];
  std::vector<std::int64_t> ids;
  communicator_.throw_on_all_if_any_fails([&] { ids.resize(taken); });
  send(ordered_ids_.data(), ids.data(), sizeof(std::int64_t));
  return ids;
}

bool RowRoutes::is_done() {
  return communicator_.reduced<std::int64_t>(std::ranges::max(waiting_), MPI_MAX) == 0;
}

void RowRoutes::send(const void* own, void* of_round, std::int64_t row_bytes) {
  communicator_.exchange(own, outgoing_, of_round, incoming_, static_cast<int>(row_bytes));
}

void RowRoutes::send_back(const void* of_round, void* own, std::int64_t row_bytes) {
  communicator_.exchange(of_round, incoming_, own, outgoing_, static_cast<int>(row_bytes));
}

std::int64_t checked_row_bytes(std::string_view function, Shape sizes, DType dtype) {
  if (sizes.empty()) fail(function, "a scalar has no rows");
  sizes[0] = 1;
  const std::int64_t bytes = checked_bytes(function, sizes, dtype);
  if (bytes > INT_MAX) fail(function, "expected rows of less than 2 GiB, got ", bytes, " bytes");
  return bytes;
}

namespace {

constexpr std::string_view rows_name = "Rows";

/// Gives the sizes of the whole tensor, after checking them.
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

/// Throws for a repeated or missing id. It needs to look at only one id more than this rank has
/// rows, since those must include a repeat.
void require_each_once(const std::vector<std::int64_t>& ids, std::int64_t first,
                       std::int64_t kept) {
  // For the same reason, the first missing id is among that many rows.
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
                           const Communicator& communicator) {
  Shape sizes;
  communicator.throw_on_all_if_any_fails([&] { sizes = checked_sizes(ids, values, count); });
  communicator.require_same(rows_name, "the whole tensor", concat(values.dtype(), ' ', sizes));
  RowRoutes routes(rows_name, ids, count, communicator);
  const std::vector<std::int64_t> arrived =
      routes.next_round(std::min(routes.kept(), INT64_MAX - 1) + 1);
  Box box{Shape::filled(sizes.size(), 0), sizes};
  box.offset[0] = routes.first_kept();
  box.extent[0] = routes.kept();

  const std::int64_t row_bytes = checked_row_bytes(rows_name, sizes, values.dtype());
  communicator.throw_on_all_if_any_fails(
      [&] { require_each_once(arrived, routes.first_kept(), routes.kept()); });
  // Each rank now keeps as many rows as it gave, so one buffer serves for both.
  Tensor own;
  Tensor received;
  communicator.throw_on_all_if_any_fails([&] {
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
  return {Partition::from_box(sizes, communicator.comm(), box), own};
}

}  // namespace
}  // namespace detail

Rows::Rows(const TensorOrView& ids, const TensorOrView& values, std::int64_t count, MPI_Comm comm)
    : DistributedTensor(detail::in_order(ids, values, count, detail::Communicator(comm))) {}

}  // namespace kindling

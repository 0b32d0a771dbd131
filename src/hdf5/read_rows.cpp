// Reads rows by id: each rank reads a range of the dataset, for whichever ranks want it.

#include <kindling/hdf5.hpp>
#include <numeric>

#include "backend/memory.hpp"
#include "core/error.hpp"
#include "core/tensor.hpp"
#include "distributed/rows.hpp"
#include "distributed/same_file.hpp"
#include "hdf5/dataset.hpp"
#include "hdf5/format.hpp"
#include "loops/copy.hpp"

namespace kindling {
namespace detail {
namespace {

constexpr std::string_view read_rows_name = "read_rows";

/// Rows that lie close together are read as one box, with those between them.
std::vector<std::byte> rows_of(const Dataset& dataset, const std::vector<std::int64_t>& ids,
                               std::int64_t row_bytes) {
  constexpr std::int64_t largest_gap = 64 << 10;
  constexpr std::int64_t largest_box = 4 << 20;
  std::vector<int> places(ids.size());
  std::iota(places.begin(), places.end(), 0);
  std::ranges::sort(places, {}, [&](int place) { return ids[place]; });
  std::vector<std::byte> rows(ids.size() * row_bytes);
  std::vector<std::byte> buffer;
  Box box{Shape::filled(dataset.sizes().size(), 0), dataset.sizes()};
  for (auto next = places.begin(); next != places.end();) {
    const std::int64_t first = box.offset[0] = ids[*next];
    const auto last = std::adjacent_find(next, places.end(), [&](int before, int after) {
      return (ids[after] - ids[before] - 1) * row_bytes > largest_gap ||
             (ids[after] - first) * row_bytes > largest_box;
    });
    const auto end = last == places.end() ? last : last + 1;
    box.extent[0] = ids[end[-1]] - first + 1;
    buffer.resize(box.extent[0] * row_bytes);
    dataset.read(box, buffer.data());
    for (; next != end; ++next) {
      std::copy_n(buffer.data() + (ids[*next] - first) * row_bytes, row_bytes,
                  rows.data() + *next * row_bytes);
    }
  }
  return rows;
}

Tensor fetch_rows(const Dataset& dataset, const Tensor& ids, const Communicator& communicator,
                  const PlacementOptions& options) {
  const std::int64_t row_bytes =
      checked_row_bytes(read_rows_name, dataset.sizes(), dataset.dtype());
  RowRoutes routes(read_rows_name, ids, dataset.sizes()[0], communicator);
  Shape sizes = dataset.sizes();
  sizes[0] = ids.numel();
  Tensor result;
  Tensor arrived;
  communicator.throw_on_all_if_any_fails([&] {
    result = on_behalf_of(read_rows_name, [&] {
      return empty(sizes, {.dtype = dataset.dtype(),
                           .device = options.device,
                           .requires_grad = options.requires_grad,
                           .pin_memory = options.pin_memory});
    });
    arrived = new_contiguous(read_rows_name, sizes, dataset.dtype(), {});
  });
  const std::int64_t room = std::max(sizes[0], (std::int64_t{16} << 20) / (row_bytes + 16) + 1);
  while (!routes.is_done()) {
    const std::vector<std::int64_t> wanted = routes.next_round(room);
    std::vector<std::byte> rows;
    communicator.throw_on_all_if_any_fails([&] { rows = rows_of(dataset, wanted, row_bytes); });
    routes.send_back(rows.data(), arrived.data_ptr(), row_bytes);
  }
  communicator.throw_on_all_if_any_fails([&] {
    if (result.device().is_meta()) return;
    const bool is_direct = result.device().is_cpu();
    const Tensor host =
        is_direct ? result : new_contiguous(read_rows_name, sizes, result.dtype(), {});
    for (std::int64_t i = 0; i < sizes[0]; ++i) {
      std::copy_n(arrived.impl().data() + i * row_bytes, row_bytes,
                  host.impl().data() + routes.order()[i] * row_bytes);
    }
    if (!is_direct) copy_elements(result, host);
  });
  return result;
}

}  // namespace
}  // namespace detail

namespace hdf5 {

Tensor read_rows(hid_t group, const std::string& name, const TensorOrView& ids, MPI_Comm comm,
                 const PlacementOptions& options) {
  const detail::h5::Quiet quiet;
  const detail::Communicator communicator(comm);
  std::optional<detail::Dataset> dataset;
  communicator.throw_on_all_if_any_fails([&] { dataset.emplace(group, name).require_finished(); });
  communicator.require_same(detail::read_rows_name, "the dataset",
                            detail::concat(name, ' ', dataset->dtype(), ' ', dataset->sizes()));
  return detail::fetch_rows(*dataset, ids, communicator, options);
}

Tensor read_rows(const std::string& path, const std::string& name, const TensorOrView& ids,
                 MPI_Comm comm, const PlacementOptions& options) {
  const detail::h5::Quiet quiet;
  detail::h5::Handle file;
  const detail::Communicator communicator(comm);
  communicator.throw_on_all_if_any_fails([&] { file = detail::open_known_format(path); });
  detail::require_equal_files(path, communicator);
  return read_rows(file, name, ids, comm, options);
}

}  // namespace hdf5
}  // namespace kindling

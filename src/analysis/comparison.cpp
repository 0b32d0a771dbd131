// Reads each box that a job has made, and finds the first bit that is not the file's.

#include "analysis/comparison.hpp"

#include <cstring>

#include "hdf5/stored_digests.hpp"
#include "job/geometry.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {
namespace {

Slabs slabs_for(const Entry& entry, const Dataset& dataset) {
  if (order_of_values(entry) == nullptr || dataset.chunk()) return dataset.slabs(read_slab_bytes);
  return reordered_slabs(entry, entry.sizes, read_slab_bytes, usual_reordered_slab_bytes);
}

}  // namespace

Schedule Comparison::schedule() {
  Schedule schedule;
  for (std::size_t e = 0; e < contents_.entries.size(); ++e) {
    const Dataset& dataset = datasets_[e];
    const auto constant = contents_.entries[e].constant();
    if (!constant || product(dataset.sizes()) == 0 || !dataset.is_unwritten()) {
      schedule.add(e, dataset.sizes(), dataset.dtype(), slabs_for(contents_.entries[e], dataset));
      continue;
    }
    const RawElement fill = dataset.first_element();
    if (std::memcmp(&fill, &constant->value, sizeof fill) != 0) first_differences_[e] = 0;
  }
  schedule.find_chains(contents_);
  return schedule;
}

void Comparison::take(std::size_t entry, const Box& box, const std::byte* values) {
  const Timed timed(tally_.reading);
  const Dataset& dataset = datasets_[entry];
  const std::int64_t width = element_size(dataset.dtype());
  const std::size_t bytes = product(box.extent) * width;
  stored_.resize(std::max(bytes, stored_.size()));
  if (!failures_.attempt(entry, [&] { dataset.read(box, stored_.data()); })) return;
  tally_.read_bytes += static_cast<std::int64_t>(bytes);
  if (std::memcmp(stored_.data(), values, bytes) == 0) return;
  const std::int64_t within =
      (std::mismatch(values, values + bytes, stored_.begin()).first - values) / width;
  const Shape strides = row_major_strides(dataset.sizes());
  const std::int64_t position =
      dot(box.offset, strides) + dot(unravel(within, box.extent), strides);
  first_differences_[entry] = std::min(position, first_differences_[entry].value_or(position));
}

std::vector<std::optional<std::int64_t>> Comparison::first_differences(const Team& team) const {
  std::vector<std::int64_t> equal_before(first_differences_.size());
  const auto count_of = [&](std::size_t e) { return product(contents_.entries[e].sizes); };
  for (std::size_t e = 0; e < equal_before.size(); ++e)
    equal_before[e] = first_differences_[e].value_or(count_of(e));
  team.reduce(equal_before, MPI_MIN);
  std::vector<std::optional<std::int64_t>> firsts(equal_before.size());
  for (std::size_t e = 0; e < firsts.size(); ++e) {
    if (equal_before[e] < count_of(e)) firsts[e] = equal_before[e];
  }
  return firsts;
}

}  // namespace kindling::detail

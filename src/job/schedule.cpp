// Numbers a job's slabs, tensor after tensor.

#include "job/schedule.hpp"

#include <algorithm>

#include "tensor/strides.hpp"

namespace kindling::detail {

void Schedule::add(std::size_t entry, const Shape& sizes, DType dtype, const Slabs& slabs) {
  const std::int64_t bytes = product(sizes) * element_size(dtype);
  if (bytes == 0) return;
  tasks_.push_back({entry, element_size(dtype), bytes, slabs, slab_count_, bytes_});
  if (__builtin_add_overflow(bytes_, bytes, &bytes_))
    throw Error("the tensors come to more than 2^63 bytes");
  slab_count_ += slabs.count();
}

std::int64_t Schedule::largest_slab_bytes() const {
  std::int64_t largest = 0;
  for (const Task& task : tasks_)
    largest = std::max(largest, task.slabs.most_elements() * task.element_bytes);
  return largest;
}

std::int64_t Schedule::bytes_in(const Slab& slab) const {
  return tasks_[slab.task].slabs.elements_in(slab.index) * tasks_[slab.task].element_bytes;
}

Schedule schedule_of(const Contents& contents, const Geometry& geometry) {
  Schedule schedule;
  for (std::size_t e = 0; e < contents.entries.size(); ++e) {
    const Entry& entry = contents.entries[e];
    if (!entry.recipe || entry.bytes() == 0 || geometry.storing_of(entry).as_fill_value) continue;
    schedule.add(e, entry.sizes, entry.dtype, geometry.slabs_of(entry));
  }
  return schedule;
}

}  // namespace kindling::detail

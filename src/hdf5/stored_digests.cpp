// Reads each rank's share of some datasets, and digests it.

#include "hdf5/stored_digests.hpp"

#include "backend/allocation.hpp"
#include "hdf5/outputs.hpp"
#include "job/digest.hpp"
#include "job/share.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {

std::vector<std::uint64_t> stored_digests(hid_t file, const Contents& contents, const Team& team) {
  std::vector<std::uint64_t> digests(contents.entries.size());
  team.agree([&] {
    OpenDatasets datasets(file, contents);
    Schedule schedule;
    for (std::size_t e = 0; e < digests.size(); ++e) {
      const Dataset& dataset = datasets[e];
      const std::int64_t count = product(dataset.sizes());
      if (count == 0 || !dataset.is_unwritten()) {
        schedule.add(e, dataset.sizes(), dataset.dtype(), dataset.slabs(read_slab_bytes));
      } else if (team.is_first()) {
        digests[e] = digest_constant(dataset.first_element(), dataset.dtype(), count);
      }
    }
    const Allocation buffer = allocate("read", schedule.largest_slab_bytes(), {});
    Share share = Share::even(schedule, place_in(team));
    while (const auto slab = share.next()) {
      const Task& task = schedule.tasks()[slab->task];
      const Dataset& dataset = datasets[task.entry];
      for (const Box& box : task.slabs.slab(slab->index)) {
        dataset.read(box, buffer.data);
        digests[task.entry] += digest_box(buffer.data, dataset.dtype(), dataset.sizes(), box);
      }
    }
  });
  team.add_up(digests);
  return digests;
}

}  // namespace kindling::detail

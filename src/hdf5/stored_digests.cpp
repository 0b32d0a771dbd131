// Reads each rank's share of some datasets, and digests it.

#include "hdf5/stored_digests.hpp"

#include "backend/memory.hpp"
#include "core/shape.hpp"
#include "hdf5/outputs.hpp"
#include "job/digest.hpp"
#include "job/share.hpp"

namespace kindling::detail {
namespace {

std::uint64_t stored_digest(const Dataset& dataset, const std::vector<Box>& boxes,
                            std::byte* buffer) {
  std::uint64_t digest = 0;
  for (const Box& box : boxes) {
    dataset.read(box, buffer);
    digest += digest_box(buffer, dataset.dtype(), dataset.sizes(), box);
  }
  return digest;
}

}  // namespace

bool ReadFailures::attempt(std::size_t entry, FunctionRef<void()> read) {
  if (messages_.contains(entry)) return false;
  try {
    read();
    return true;
  } catch (const SystemError& error) {
    messages_[entry] = error.what();
    may_pass_ |= dynamic_cast<const DamagedData*>(&error) == nullptr;
    return false;
  }
}

void ReadFailures::share(const Communicator& communicator) {
  may_pass_ = communicator.reduced<std::int64_t>(may_pass_, MPI_MAX) != 0;
  for (std::int64_t entry = -1;;) {
    const auto own = messages_.lower_bound(entry + 1);
    entry = communicator.reduced<std::int64_t>(own == messages_.end() ? INT64_MAX : own->first,
                                               MPI_MIN);
    if (entry == INT64_MAX) return;
    const auto teller = communicator.reduced<std::int64_t>(
        messages_.contains(entry) ? communicator.rank() : communicator.size(), MPI_MIN);
    messages_[entry] = communicator.broadcast(messages_[entry], static_cast<int>(teller));
  }
}

StoredDigests stored_digests(hid_t file, const Contents& contents, const Communicator& communicator,
                             RankTotals& totals, const Reading& reading) {
  const Timed timed(totals.reading);
  std::vector<std::uint64_t> digests(contents.entries.size());
  ReadFailures failures;
  communicator.throw_on_all_if_any_fails([&] {
    OpenDatasets datasets(file, contents);
    Schedule schedule;
    for (std::size_t e = 0; e < digests.size(); ++e) {
      const Dataset& dataset = datasets[e];
      const std::int64_t count = product(dataset.sizes());
      if (count == 0 || !dataset.is_unwritten()) {
        schedule.add(e, dataset.sizes(), dataset.dtype(), dataset.slabs(read_slab_bytes));
      } else if (communicator.is_root()) {
        digests[e] = digest_constant(dataset.first_element(), dataset.dtype(), count);
      }
    }
    const Allocation buffer = allocate("read", schedule.largest_slab_bytes(), {});
    Share share = Share::even(schedule, reading.place(communicator));
    std::int64_t done = 0;
    while (const auto slab = share.next()) {
      if (reading.progress)
        reading.progress(std::min(done * communicator.size(), schedule.bytes()), schedule.bytes());
      done += schedule.bytes_in(*slab);
      const Task& task = schedule.tasks()[slab->task];
      failures.attempt(task.entry, [&] {
        digests[task.entry] +=
            stored_digest(datasets[task.entry], task.slabs.slab(slab->index), buffer.data);
        totals.read_bytes += schedule.bytes_in(*slab);
      });
    }
  });
  communicator.sum_in_place(digests);
  failures.share(communicator);
  return {std::move(digests), std::move(failures)};
}

bool holds_latest_slabs(hid_t file, const Contents& contents, const Schedule& schedule,
                        Journal& journal, const Communicator& communicator) {
  bool holds = true;
  communicator.throw_on_all_if_any_fails([&] {
    OpenDatasets datasets(file, contents);
    const Allocation buffer = allocate("read", schedule.largest_slab_bytes(), {});
    Share share = Share::even(schedule, rank_and_size_of(communicator));
    for (auto slab = share.next(); slab && holds; slab = share.next()) {
      const auto recorded = journal.find(schedule.number_of(*slab));
      if (!recorded || journal.find(schedule.number_of(*slab) + 1)) continue;
      const Task& task = schedule.tasks()[slab->task];
      holds = stored_digest(datasets[task.entry], task.slabs.slab(slab->index), buffer.data) ==
              *recorded;
    }
  });
  return communicator.reduced<std::int64_t>(holds, MPI_MIN) != 0;
}

}  // namespace kindling::detail

// Divides a schedule among ranks.

#include "job/share.hpp"

#include <numeric>

#include "core/shape.hpp"

namespace kindling::detail {

void Share::add(const Schedule& schedule, std::size_t task, std::int64_t first, std::int64_t end) {
  if (first == end || schedule.tasks()[task].previous) return;
  Portion& portion = portions_.emplace_back(Portion{{}, first, end});
  for (std::optional t = task; t; t = schedule.tasks()[*t].next) portion.tasks.push_back(*t);
}

Share Share::of_bytes(const Schedule& schedule, std::int64_t begin, std::int64_t end) {
  Share share;
  for (std::size_t t = 0; t < schedule.tasks().size(); ++t) {
    const Task& task = schedule.tasks()[t];
    const auto slabs_before = [&](std::int64_t byte) {
      return task.slabs.slabs_within(std::max<std::int64_t>(byte - task.first_byte, 0) /
                                     task.chain_element_bytes);
    };
    share.add(schedule, t, slabs_before(begin), slabs_before(end));
  }
  return share;
}

Share Share::even(const Schedule& schedule, RankAndSize place) {
  const auto [rank, ranks] = place;
  return of_bytes(schedule, share_start(schedule.bytes(), ranks, rank),
                  share_start(schedule.bytes(), ranks, rank + 1));
}

Share Share::of_each_tensor(const Schedule& schedule, RankAndSize place) {
  const auto [rank, ranks] = place;
  Share share;
  for (std::size_t t = 0; t < schedule.tasks().size(); ++t) {
    const Task& task = schedule.tasks()[t];
    // Rotating the ranks keeps the first ones from taking every left-over slab.
    const std::int64_t turn = (rank + ranks - task.first_slab % ranks) % ranks;
    share.add(schedule, t, share_start(task.slabs.count(), ranks, turn),
              share_start(task.slabs.count(), ranks, turn + 1));
  }
  return share;
}

Share Share::block(const Schedule& schedule, std::int64_t rank) {
  Share share;
  for (std::size_t t = 0; t < schedule.tasks().size(); ++t) {
    const auto [first, end] = schedule.tasks()[t].slabs.range_of_block(rank);
    share.add(schedule, t, first, end);
  }
  return share;
}

std::optional<Slab> Share::next() {
  if (current_ == portions_.size()) return std::nullopt;
  const Portion& portion = portions_[current_];
  const std::int64_t tasks = std::ssize(portion.tasks);
  const Slab slab{portion.tasks[taken_ % tasks], portion.first + taken_ / tasks};
  if (++taken_ == tasks * (portion.end - portion.first)) {
    ++current_;
    taken_ = 0;
  }
  return slab;
}

Share share_for(const Schedule& schedule, const WriteOptions& options, RankAndSize place) {
  if (!options.grid.empty()) return Share::block(schedule, place.rank);
  return is_collective(options) ? Share::of_each_tensor(schedule, place)
                                : Share::even(schedule, place);
}

std::vector<std::size_t> Share::tasks() const {
  std::vector<std::size_t> all;
  all.reserve(portions_.size());
  for (const Portion& portion : portions_)
    all.insert(all.end(), portion.tasks.begin(), portion.tasks.end());
  return all;
}

// Ranks add up the missing bytes in a fixed number of bins, so that
// none has to hear from all the others.
Share share_of_missing(const Schedule& schedule, Journal& journal,
                       const Communicator& communicator) {
  constexpr std::int64_t bins = 4096;
  const std::int64_t bin_bytes = std::max<std::int64_t>(ceil_div(schedule.bytes(), bins), 1);
  std::vector<std::int64_t> missing(bins + 1);
  communicator.throw_on_all_if_any_fails([&] {
    Share scanned = Share::even(schedule, rank_and_size_of(communicator));
    while (const auto slab = scanned.next()) {
      if (journal.find(schedule.number_of(*slab))) continue;
      const Task& task = schedule.tasks()[slab->task];
      const std::int64_t start =
          task.first_byte + task.chain_bytes() / task.slabs.count() * slab->index;
      missing[start / bin_bytes + 1] += schedule.bytes_in(*slab);
    }
  });
  communicator.reduce(missing, MPI_SUM);
  std::partial_sum(missing.begin(), missing.end(), missing.begin());
  const auto boundary = [&](std::int64_t rank) -> std::int64_t {
    const std::int64_t before = share_start(missing.back(), communicator.size(), rank);
    if (rank == 0) return 0;
    if (before == missing.back()) return schedule.bytes();
    const auto bin = std::upper_bound(missing.begin(), missing.end(), before) - missing.begin() - 1;
    const double part = static_cast<double>(before - missing[bin]) /
                        static_cast<double>(missing[bin + 1] - missing[bin]);
    return bin * bin_bytes + static_cast<std::int64_t>(part * static_cast<double>(bin_bytes));
  };
  return Share::of_bytes(schedule, boundary(communicator.rank()),
                         boundary(communicator.rank() + 1));
}

}  // namespace kindling::detail

// Which rank makes which slabs.

#pragma once

#include <optional>
#include <vector>

#include "job/journal.hpp"
#include "job/schedule.hpp"

namespace kindling::detail {

/// A rank, and the number of ranks.
struct RankAndSize {
  std::int64_t rank;
  std::int64_t ranks;
};

/// One rank's slabs, task by task. The tasks of a chain alternate. Its memory does not grow with
/// the number of ranks.
class Share {
 public:
  /// The slabs within a range of the job's bytes.
  static Share of_bytes(const Schedule& schedule, std::int64_t begin, std::int64_t end);
  static Share even(const Schedule& schedule, RankAndSize place);
  /// An even part of every tensor, for writes in which all ranks take part.
  static Share of_each_tensor(const Schedule& schedule, RankAndSize place);
  /// A rank's block of the process grid that the slabs were made for.
  static Share block(const Schedule& schedule, std::int64_t rank);

  std::optional<Slab> next();
  /// The tasks in which it has a slab.
  std::vector<std::size_t> tasks() const;

  /// A range of the slabs of one task, or of each task in a chain.
  struct Portion {
    std::vector<std::size_t> tasks;
    std::int64_t first;
    std::int64_t end;
  };
  const std::vector<Portion>& portions() const { return portions_; }

 private:
  /// A chain is added with its first task.
  void add(const Schedule& schedule, std::size_t task, std::int64_t first, std::int64_t end);

  std::vector<Portion> portions_;
  std::size_t current_ = 0;
  std::int64_t taken_ = 0;
};

inline RankAndSize rank_and_size_of(const Communicator& communicator) {
  return {communicator.rank(), communicator.size()};
}

/// The share that a fresh job gives a rank.
Share share_for(const Schedule& schedule, const WriteOptions& options, RankAndSize place);
/// An even share of what the journal lacks. Collective.
Share share_of_missing(const Schedule& schedule, Journal& journal,
                       const Communicator& communicator);

}  // namespace kindling::detail

// The numbered list of a job's slabs.

#pragma once

#include <vector>

#include "job/geometry.hpp"

namespace kindling::detail {

struct Slab {
  std::size_t task;
  std::int64_t index;  ///< Within its task.
};

/// One tensor that has slabs to be made or read.
struct Task {
  std::size_t entry;
  std::int64_t element_bytes;
  std::int64_t bytes;
  Slabs slabs;
  std::int64_t first_slab = 0;  ///< In the numbering of the whole job.
  /// Where its work starts among the job's bytes, and how many bytes each element counts for. The
  /// tasks of a chain share both, so that one rank makes the same slab of each.
  std::int64_t first_byte = 0;
  std::int64_t chain_element_bytes = 0;
  /// In a chain: the task that is an input of this one, the recipe of that input, and the task that
  /// follows.
  std::optional<std::size_t> previous{};
  const Recipe* input = nullptr;
  std::optional<std::size_t> next{};

  std::int64_t chain_bytes() const { return bytes / element_bytes * chain_element_bytes; }
};

class Schedule {
 public:
  void add(std::size_t entry, const Shape& sizes, DType dtype, const Slabs& slabs);

  /// Joins tasks into chains, in which each has the one before as a parameter. A slab can then be
  /// made from the one just made, and need not make all that came before it again.
  void find_chains(const Contents& contents);
  bool has_chains() const;

  const std::vector<Task>& tasks() const { return tasks_; }
  std::int64_t bytes() const { return bytes_; }
  std::int64_t slab_count() const { return slab_count_; }
  std::int64_t largest_slab_bytes() const;
  std::int64_t number_of(const Slab& slab) const {
    return tasks_[slab.task].first_slab + slab.index;
  }
  std::int64_t bytes_in(const Slab& slab) const;

 private:
  void place_chains();

  std::vector<Task> tasks_;
  std::int64_t bytes_ = 0;
  std::int64_t slab_count_ = 0;
};

/// Schedules all recipes, except the constants that are stored as a fill value.
Schedule schedule_of(const Contents& contents, const Geometry& geometry);

}  // namespace kindling::detail

#pragma once

// How a job's tensors are cut into slabs, and which rank makes which.

#include <optional>
#include <string>
#include <vector>

#include "io/entries.hpp"
#include "io/tiling.hpp"

namespace kindling::detail {

/// Throws for options that are out of range or contradict each other.
void check_options(const hdf5::WriteOptions& options);

/// All that decides chunks and slabs. A resumed job takes it from the journal.
struct Geometry {
  std::int64_t slab_bytes = 0;
  bool boxes = false;  ///< Slabs are boxes even where nothing is chunked.
  bool write_constants = false;
  int compression = 0;
  std::optional<bool> chunked{};
  Shape chunks{};
  Shape grid{};

  static Geometry choose(const Contents& contents, const hdf5::WriteOptions& options,
                         std::int64_t ranks, int threads);
  std::string to_text() const;
  static std::optional<Geometry> from_text(const std::string& text);

  Storing storing_of(const Entry& entry) const;
  Tiling tiling_of(const Entry& entry) const;
};

/// A job's grid for a tensor of this many dimensions: padded with ones, or folded into the last.
Shape grid_for(const Shape& grid, std::size_t dimensions);

struct Slab {
  std::size_t task;
  std::int64_t index;  ///< Within its task.
};

/// One tensor that has slabs to be made or read.
struct Task {
  std::size_t entry;
  std::int64_t element_bytes;
  std::int64_t bytes;
  Tiling tiling;
  std::int64_t first_slab = 0;  ///< In the numbering of the whole job.
  std::int64_t first_byte = 0;
};

class Schedule {
 public:
  void add(std::size_t entry, const Shape& sizes, DType dtype, const Tiling& tiling);

  const std::vector<Task>& tasks() const { return tasks_; }
  std::int64_t bytes() const { return bytes_; }
  std::int64_t slabs() const { return slabs_; }
  std::int64_t largest_slab_bytes() const;
  std::int64_t number_of(const Slab& slab) const {
    return tasks_[slab.task].first_slab + slab.index;
  }
  std::int64_t bytes_in(const Slab& slab) const;

 private:
  std::vector<Task> tasks_;
  std::int64_t bytes_ = 0;
  std::int64_t slabs_ = 0;
};

/// The recipes that are not left to a fill value.
Schedule schedule_of(const Contents& contents, const Geometry& geometry);

/// One rank's slabs, in ascending order. Its size does not depend on the number of ranks.
class Share {
 public:
  /// The slabs within a range of the job's bytes.
  static Share of_bytes(const Schedule& schedule, std::int64_t begin, std::int64_t end);
  static Share even(const Schedule& schedule, std::int64_t rank, std::int64_t ranks);
  /// An even part of every tensor, for writes in which all ranks take part.
  static Share of_each_tensor(const Schedule& schedule, std::int64_t rank, std::int64_t ranks);
  static Share block(const Schedule& schedule, std::int64_t rank, const Shape& grid);

  std::optional<Slab> next();

 private:
  /// A box of a task's slabs, numbered within `counts`.
  struct Portion {
    std::size_t task;
    Shape counts;
    Box box;
  };

  void add(std::size_t task, const Shape& counts, const Box& box);

  std::vector<Portion> portions_;
  std::size_t current_ = 0;
  std::int64_t taken_ = 0;
};

/// The share that a fresh job gives a rank.
Share share_for(const Schedule& schedule, const hdf5::WriteOptions& options, std::int64_t rank,
                std::int64_t ranks);

inline bool is_collective(const hdf5::WriteOptions& options) {
  return options.collective || options.compression > 0;
}

}  // namespace kindling::detail

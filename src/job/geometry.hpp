// How a job's tensors are cut into chunks and slabs.

#pragma once

#include <optional>
#include <string>

#include "job/contents.hpp"
#include "job/options.hpp"
#include "job/slabs.hpp"

namespace kindling::detail {

/// How a dataset is stored.
struct DatasetStorage {
  bool as_fill_value = false;
  Shape chunk{};
  int compression = 0;
};

/// All that decides chunks and slabs. A resumed job takes it from the journal.
struct Geometry {
  std::int64_t slab_bytes = 0;
  bool boxes = false;  ///< Slabs are boxes even where nothing is chunked.
  bool write_constants = false;
  int compression = 0;
  std::optional<bool> chunked{};
  Shape chunks{};
  Shape grid{};
  /// The largest slab for a field, or for a tensor whose values do not come in the file's order.
  /// With 0, as in release 1.0.0, the latter is cut like any other tensor.
  std::int64_t reordered_slab_bytes = 0;
  /// Only the report uses it. It is 0 in a journal of release 1.1.0 or earlier.
  std::int64_t alignment = 0;

  /// Collective. `ranks` may be those of a larger job that this communicator stands in for.
  static Geometry choose(const Contents& contents, const WriteOptions& options,
                         const Communicator& communicator, std::int64_t ranks, int host_threads,
                         bool discard = false);
  std::string to_text() const;
  static std::optional<Geometry> from_text(const std::string& text);

  DatasetStorage storage_of(const Entry& entry) const;
  Slabs slabs_of(const Entry& entry) const;
};

/// Throws if a chunk shape was given that no dataset would have.
void require_use_of_chunks(const Contents& contents, const Geometry& geometry);

/// The strides in whose order an entry's values come, if that is not row-major.
const Shape* order_of_values(const Entry& entry);

/// Gives such an entry boxes that have no gaps in that order. They grow from `least_bytes` toward
/// `most_bytes`, until their pieces of a contiguous dataset are long enough to write well.
Slabs reordered_slabs(const Entry& entry, const Shape& block, std::int64_t least_bytes,
                      std::int64_t most_bytes);
inline constexpr std::int64_t usual_reordered_slab_bytes = 32 << 20;

/// A job's grid for a tensor of this many dimensions: padded with ones, or folded into the last.
Shape grid_for(const Shape& grid, std::size_t dimensions);

}  // namespace kindling::detail

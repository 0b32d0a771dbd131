// How a job's tensors are cut into chunks and slabs.

#pragma once

#include <optional>
#include <string>

#include "job/contents.hpp"
#include "job/options.hpp"
#include "job/slabs.hpp"

namespace kindling::detail {

/// What becomes of a job's values.
enum class Fate : std::uint8_t { kept, discarded };

/// How a dataset is stored.
struct Storing {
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

  /// Collective. `ranks` may be those of a larger job that this team stands in for.
  static Geometry choose(const Contents& contents, const WriteOptions& options, const Team& team,
                         std::int64_t ranks, int host_threads, Fate fate = Fate::kept);
  std::string to_text() const;
  static std::optional<Geometry> from_text(const std::string& text);

  Storing storing_of(const Entry& entry) const;
  Slabs slabs_of(const Entry& entry) const;
};

/// A job's grid for a tensor of this many dimensions: padded with ones, or folded into the last.
Shape grid_for(const Shape& grid, std::size_t dimensions);

}  // namespace kindling::detail

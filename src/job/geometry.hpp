// How a job's tensors are cut into chunks and slabs.

#pragma once

#include <optional>
#include <string>

#include "job/contents.hpp"
#include "job/options.hpp"
#include "job/slabs.hpp"

namespace kindling::detail {

/// Hosts that write parts of one page through their caches may undo each other's writes.
inline constexpr std::int64_t largest_page = 1 << 16;
/// The largest page size of any rank's system. Collective.
std::int64_t page_size(const Communicator& communicator);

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
  /// This and the following are not in a journal of release 1.1.0 or earlier.
  std::int64_t alignment = 0;
  /// Above 0, ranks write whole pages of this size, as PageOutput does. Otherwise a slab's bytes go
  /// through HDF5. A recorded slab means one or the other, so a resumed job cannot change it.
  std::int64_t page_bytes = 0;
  bool is_numbered_by_block = false;
  std::int64_t files = 1;

  /// Collective. `ranks` may be those of a larger job that this communicator stands in for.
  static Geometry choose(const Contents& contents, const WriteOptions& options,
                         const Communicator& communicator, std::int64_t ranks, int host_threads,
                         bool discard = false);
  std::string to_text() const;
  static std::optional<Geometry> from_text(const std::string& text);

  DatasetStorage storage_of(const Entry& entry) const;
  Slabs slabs_of(const Entry& entry) const { return slabs_of(entry, storage_of(entry).chunk); }
  /// The same for a dataset with these chunks, or with none.
  Slabs slabs_of(const Entry& entry, const Shape& chunk) const;
  /// What the addresses of an entry's uncompressed chunks are multiples of, and how far apart they
  /// lie.
  std::int64_t chunk_alignment(const Entry& entry) const;
  std::int64_t chunk_stride(const Entry& entry) const;
  /// Sets reordered_slab_bytes, if some entry needs it.
  void allow_larger_slabs(const Contents& contents);
};

/// Throws if a chunk shape was given that no dataset would have.
void require_use_of_chunks(const Contents& contents, const Geometry& geometry);

/// Gives the largest extent of at most `bytes` in which an entry is cheap to make.
Shape cheap_box(const Entry& entry, const Shape& block, std::int64_t bytes);

void write_shape(std::ostream& text, const Shape& shape);
Shape read_shape(std::istream& text);

}  // namespace kindling::detail

// Refuses options that are out of range or contradict each other.

#include "job/options.hpp"

#include "core/error.hpp"
#include "core/shape.hpp"

namespace kindling::detail {

void check_options(const WriteOptions& options) {
  if (options.force && options.resume)
    throw Error("force and resume contradict each other: one discards what the other continues");
  if (options.compression < 0 || options.compression > 9)
    fail("compression", "expected a level from 0 to 9, got ", options.compression);
  if (options.slab_bytes != 0 && (options.slab_bytes < 16 || options.slab_bytes > largest_slab)) {
    fail("slab_bytes", "expected 16 bytes to 1 GiB, got ", options.slab_bytes, " bytes");
  }
  if (options.alignment < 1 || options.alignment > largest_slab)
    fail("alignment", "expected 1 byte to 1 GiB, got ", options.alignment, " bytes");
  if (options.chunked == false && (options.compression > 0 || !options.chunks.empty())) {
    fail("chunks", "compression and a chunk shape need chunks, which are turned off");
  }
  if (checked_numel("chunks", options.chunks) == 0)
    fail("chunks", "expected sizes above 0, got ", options.chunks);
  if (options.grid.size() > max_rank) fail("grid", "expected at most ", max_rank, " entries");
}

}  // namespace kindling::detail

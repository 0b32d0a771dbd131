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
  if (options.files < hdf5::file_per_rank || options.files == 0 || options.files > most_files)
    fail("files", "expected 1 to ", most_files, ", or one for each node or rank, got ",
         options.files);
  if (options.files != 1 && !options.grid.empty())
    fail("files", "several files and a grid would each divide the tensors; choose one of them");
  if ((options.method == Method::direct || options.method == Method::posix) &&
      (options.collective || !options.hints.empty())) {
    fail("method", name_of(options.method), " does not use MPI-IO, so it takes no ",
         options.collective ? "collective writes" : "hints");
  }
}

}  // namespace kindling::detail

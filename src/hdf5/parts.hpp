// A job with several files: how its tensors are divided among them, and their names.

#pragma once

#include <string>

#include "hdf5/format.hpp"
#include "job/schedule.hpp"

namespace kindling::detail {

/// Each file gets an even run of the job's bytes, as a few boxes of each tensor in that run. A
/// resumed job relies on finding the same boxes.
class Parts {
 public:
  Parts(const Contents& contents, const Geometry& geometry, std::string prefix);

  std::string file_name(std::int64_t file) const;
  /// The datasets of one file, of which a small job may have none. An entry's `item` is the index
  /// of its tensor's entry.
  Contents contents_of(std::int64_t file) const;
  Mappings mappings() const;

 private:
  const Contents& contents_;
  std::int64_t files_;
  std::string prefix_;
  /// Its slabs are the smallest pieces that a file can get.
  Schedule pieces_;
};

/// Gives the start for the names of an output's parts, which no file in its folder has. So the
/// parts of an output that is being replaced stay whole. In an empty folder it follows from the job
/// alone.
std::string unused_prefix(const std::string& output, const Contents& contents,
                          const Geometry& geometry);

/// The prefix that a file records. It is empty for any file without parts, or if there is none.
std::string recorded_prefix(const std::string& path);

/// Removes the parts with this prefix, finished or not, if they are named after this output.
void remove_parts(const std::string& output, const std::string& prefix);

}  // namespace kindling::detail

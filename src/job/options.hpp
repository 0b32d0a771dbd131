// Checking a job's options.

#pragma once

#include <kindling/job/write_options.hpp>
#include <string_view>

namespace kindling::detail {

using hdf5::Method;
using hdf5::WriteOptions;
using hdf5::WriteReport;

/// MPI-IO counts bytes in an int.
inline constexpr std::int64_t largest_slab = std::int64_t{1} << 30;

inline constexpr std::string_view method_names[] = {"auto", "direct", "posix", "mpiio"};
inline std::string_view name_of(Method method) { return method_names[static_cast<int>(method)]; }

inline constexpr std::int64_t most_files = 100'000;

/// How the caller spells the options that a message may recommend.
struct OptionSpellings {
  std::string_view force;
  std::string_view resume;
};

/// Throws for options that are out of range or contradict each other.
void check_options(const WriteOptions& options);

/// Compressed chunks do not pass through MPI-IO.
inline bool is_collective(const WriteOptions& options) {
  return options.collective && options.compression == 0;
}

}  // namespace kindling::detail

// The statistics of a dataset of any size.

#pragma once

#include <kindling/core/scalar.hpp>
#include <string>
#include <vector>

#include "distributed/communicator.hpp"
#include "hdf5/dataset.hpp"

namespace kindling::detail {

struct StoredParts {
  /// They do not overlap, and every element outside them is the fill value.
  std::vector<Box> boxes{};
  /// The files that a virtual dataset names, and that are not there.
  std::vector<std::string> missing_sources{};

  std::int64_t elements() const;
};

StoredParts stored_parts(const Dataset& dataset);

enum class Scale : std::uint8_t { linear, logarithmic };

/// Of a dataset's finite values. The two parts of a complex number count as two values.
struct Statistics {
  std::int64_t finite = 0;
  std::int64_t nans = 0;
  std::int64_t infinities = 0;
  Scalar least;
  Scalar greatest;
  double mean = 0;
  /// Divides by the count, not by one less.
  double deviation = 0;
  double skewness = 0;
  double excess_kurtosis = 0;
  /// Bin i counts the values in [edges[i], edges[i + 1]); the last includes its end.
  std::vector<double> edges;
  std::vector<std::int64_t> counts;
  Scale scale = Scale::linear;
};

/// How the ranks read one dataset.
struct Scan {
  const Dataset& dataset;
  const StoredParts& stored;
  const Communicator& communicator;
  /// An offset to the ranks, so that rank 0 does not read all the small datasets.
  std::int64_t rank_offset;
  /// It is called with the bytes of each read of this rank.
  FunctionRef<void(std::int64_t)> has_read;
};

/// Streams what is stored twice. Collective. Bins are logarithmic only where all values are
/// positive. Needs no Kokkos, so that it works on a login node without the GPU of the build.
Statistics statistics_of(const Scan& scan, Scale scale);

}  // namespace kindling::detail

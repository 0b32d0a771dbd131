// The statistics of a dataset of any size.

#pragma once

#include <kindling/core/scalar.hpp>
#include <vector>

#include "distributed/team.hpp"
#include "hdf5/dataset.hpp"

namespace kindling::detail {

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
};

/// Streams the dataset twice. Collective; `turn` moves small datasets from rank to rank.
/// Needs no Kokkos, so that it works on a login node without the GPU of the build.
Statistics statistics_of(const Dataset& dataset, const Team& team, std::int64_t turn);

}  // namespace kindling::detail

// Sums up the ranks' tallies.

#include "job/tally.hpp"

#include <algorithm>
#include <cmath>

namespace kindling::detail {
namespace {

hdf5::OverRanks over_ranks(const Team& team, double value, bool counts = true) {
  double extremes[] = {counts ? -value : -INFINITY, counts ? value : -INFINITY};
  double sums[] = {counts ? value : 0, counts ? 1.0 : 0};
  team.reduce(extremes, MPI_MAX);
  team.reduce(sums, MPI_SUM);
  if (sums[1] == 0) return {};
  return {-extremes[0], std::clamp(sums[0] / sums[1], -extremes[0], extremes[1]), extremes[1]};
}

hdf5::Phase phase_over(const Team& team, double seconds, std::int64_t bytes) {
  const bool worked = bytes > 0 && seconds > 0;
  return {over_ranks(team, seconds),
          over_ranks(team, worked ? static_cast<double>(bytes) / seconds : 0, worked)};
}

}  // namespace

WriteReport Tally::over(const Team& team) const {
  std::int64_t bytes[] = {generated_bytes, written_bytes, resumed_bytes};
  team.reduce(bytes, MPI_SUM);
  return {.generated_bytes = bytes[0],
          .written_bytes = bytes[1],
          .resumed_bytes = bytes[2],
          .share_bytes = over_ranks(team, static_cast<double>(generated_bytes)),
          .generate = phase_over(team, generating, generated_bytes),
          .digest = phase_over(team, digesting, generated_bytes),
          .write = phase_over(team, writing, written_bytes),
          .sync = phase_over(team, syncing, written_bytes)};
}

}  // namespace kindling::detail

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

hdf5::Phase phase_over(const Team& team, double seconds, std::int64_t bytes = 0) {
  const bool worked = bytes > 0 && seconds > 0;
  return {over_ranks(team, seconds),
          over_ranks(team, worked ? static_cast<double>(bytes) / seconds : 0, worked)};
}

}  // namespace

double Tally::rest() const {
  const double given = creating + metadata + generating + digesting + writing + reading + syncing +
                       closing + waiting;
  return std::max(since_start.seconds() - given, 0.0);
}

void Tally::sum_up(const Team& team, WriteReport& report) {
  closing += rest();
  const double own_seconds = since_start.seconds();
  report.seconds = team.reduced(own_seconds, MPI_MAX);
  waiting += report.seconds - own_seconds;

  std::int64_t bytes[] = {generated_bytes, written_bytes, resumed_bytes, read_bytes};
  team.reduce(bytes, MPI_SUM);
  report.generated_bytes = bytes[0];
  report.written_bytes = bytes[1];
  report.resumed_bytes = bytes[2];
  report.read_bytes = bytes[3];
  report.share_bytes = over_ranks(team, static_cast<double>(generated_bytes));
  report.create = phase_over(team, creating);
  report.metadata = phase_over(team, metadata);
  report.generate = phase_over(team, generating, generated_bytes);
  report.digest = phase_over(team, digesting, generated_bytes);
  report.write = phase_over(team, writing, written_bytes);
  report.read = phase_over(team, reading, read_bytes);
  report.sync = phase_over(team, syncing, written_bytes);
  report.close = phase_over(team, closing);
  report.wait = phase_over(team, waiting);
}

}  // namespace kindling::detail

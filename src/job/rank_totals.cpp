// Sums up the bytes and times of all ranks.

#include "job/rank_totals.hpp"

#include <algorithm>
#include <cmath>

namespace kindling::detail {
namespace {

hdf5::OverRanks over_ranks(const Communicator& communicator, double value, bool counts = true) {
  double extremes[] = {counts ? -value : -INFINITY, counts ? value : -INFINITY};
  double sums[] = {counts ? value : 0, counts ? 1.0 : 0};
  communicator.reduce(extremes, MPI_MAX);
  communicator.reduce(sums, MPI_SUM);
  if (sums[1] == 0) return {};
  return {-extremes[0], std::clamp(sums[0] / sums[1], -extremes[0], extremes[1]), extremes[1]};
}

hdf5::Phase phase_over(const Communicator& communicator, double seconds, std::int64_t bytes = 0,
                       double in_background = 0) {
  const double busy = std::max(seconds, in_background);
  const bool worked = bytes > 0 && busy > 0;
  return {over_ranks(communicator, seconds),
          over_ranks(communicator, worked ? static_cast<double>(bytes) / busy : 0, worked)};
}

}  // namespace

double RankTotals::rest() const {
  const double given = creating + metadata + generating + digesting + writing + reading + syncing +
                       closing + waiting;
  return std::max(since_start.seconds() - given, 0.0);
}

void RankTotals::sum_up(const Communicator& communicator, WriteReport& report) {
  closing += rest();
  const double own_seconds = since_start.seconds();
  report.seconds = communicator.reduced(own_seconds, MPI_MAX);
  waiting += report.seconds - own_seconds;

  std::int64_t bytes[] = {generated_bytes, written_bytes, resumed_bytes, read_bytes};
  communicator.reduce(bytes, MPI_SUM);
  report.generated_bytes = bytes[0];
  report.written_bytes = bytes[1];
  report.resumed_bytes = bytes[2];
  report.read_bytes = bytes[3];
  report.share_bytes = over_ranks(communicator, static_cast<double>(generated_bytes));
  report.create = phase_over(communicator, creating);
  report.metadata = phase_over(communicator, metadata);
  report.generate = phase_over(communicator, generating, generated_bytes);
  report.digest = phase_over(
      communicator, digesting,
      written_bytes > 0 ? generated_bytes + read_bytes : std::max(generated_bytes, read_bytes));
  report.write = phase_over(communicator, writing, written_bytes, in_background);
  report.read =
      phase_over(communicator, reading, read_bytes, written_bytes > 0 ? 0 : in_background);
  report.sync = phase_over(communicator, syncing, written_bytes);
  report.close = phase_over(communicator, closing);
  report.wait = phase_over(communicator, waiting);

  const double busy = generating + digesting + writing + reading + syncing;
  report.slowest_seconds = communicator.reduced(busy, MPI_MAX);
  report.slowest_rank = static_cast<int>(communicator.reduced<std::int64_t>(
      busy == report.slowest_seconds ? communicator.rank() : communicator.size(), MPI_MIN));
  report.slowest_host = communicator.broadcast(host_name(), report.slowest_rank);
}

}  // namespace kindling::detail

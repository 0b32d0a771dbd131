// The text of a dry run.

#include <fmt/format.h>

#include "base/system_memory.hpp"
#include "base/unicode.hpp"
#include "deck/report.hpp"
#include "job/job.hpp"

namespace kindling::detail {
namespace {

/// The bytes of this rank's slabs, or an estimate of them where counting would take long.
std::int64_t share_bytes(const Schedule& schedule, Share share, std::int64_t ranks) {
  if (schedule.slab_count() / ranks > 1'000'000) return schedule.bytes() / ranks;
  std::int64_t bytes = 0;
  while (const auto slab = share.next()) bytes += schedule.bytes_in(*slab);
  return bytes;
}

std::string storing_text(const Storing& storing) {
  if (storing.as_fill_value) return "as a fill value";
  if (storing.chunk.empty()) return "contiguous";
  return concat(storing.compression > 0 ? "compressed " : "", "chunks of ", storing.chunk);
}

/// One row for the tensors of a range, or for each run of them that --set has left alike.
TableRows folded(const TableRows& rows, const std::vector<TensorSpec>& tensors) {
  constexpr std::size_t bytes_column = 4;
  const auto alike = [&](std::size_t a, std::size_t b) {
    return tensors[a].pattern == tensors[b].pattern &&
           std::equal(rows[a + 1].begin() + 1, rows[a + 1].end(), rows[b + 1].begin() + 1,
                      rows[b + 1].end());
  };
  TableRows fewer{rows[0]};
  for (std::size_t first = 0, end = 0; first < tensors.size(); first = end) {
    while (end < tensors.size() && alike(first, end)) ++end;
    auto& row = fewer.emplace_back(rows[first + 1]);
    const auto count = static_cast<std::int64_t>(end - first);
    if (count == 1) continue;
    row[0] = count == tensors[first].pattern_count ? printable(tensors[first].pattern)
                                                   : row[0] + " to " + rows[end][0];
    row[bytes_column] = concat(count, " x ", row[bytes_column]);
  }
  return fewer;
}

}  // namespace

std::string dry_run_text(const DeckJob& job, int threads) {
  const Team& team = job.team();
  const JobRequest& request = job.request();
  const WriteOptions& options = request.deck.io;
  const Contents contents = contents_of(job.items(), team);
  const Fate fate = request.mode == JobRequest::Mode::discard ? Fate::discarded : Fate::kept;
  const auto geometry = Geometry::choose(contents, options, team, job.place().ranks, threads, fate);
  require_use_of_chunks(contents, geometry);
  const Schedule schedule = schedule_of(contents, geometry);
  const Share share = share_for(schedule, options, job.place());
  const std::int64_t own = share_bytes(schedule, share, job.place().ranks);
  const std::int64_t least = team.reduced(own, MPI_MIN);
  const std::int64_t most = team.reduced(own, MPI_MAX);
  const std::int64_t buffers =
      schedule.largest_slab_bytes() *
          (SlabMaker::buffers_on(job.device()) + (schedule.has_chains() ? 1 : 0)) +
      most_bytes_kept(contents, schedule, Share::even(schedule, {0, 1}));

  TableRows rows = tensor_rows(job);
  rows[0].emplace_back("stored");
  for (const Entry& entry : contents.entries) {
    rows[entry.item + 1].resize(rows[0].size());
    rows[entry.item + 1].back() = storing_text(geometry.storing_of(entry));
  }
  return fmt::format(
      "{}\n{}{}: {} logical, {} ({} bytes) to generate{}\n"
      "partition: {} of up to {}{}; {} to {} a rank\n"
      "memory per rank: about {}, of which {} for values\n"
      "dry run: nothing was written\n",
      table(folded(rows, request.deck.tensors), "llllrl"), how_it_runs(job, threads),
      counted(std::ssize(job.items()), "tensor"), size_text(logical_bytes(contents)),
      size_text(schedule.bytes()), schedule.bytes(),
      request.output ? " into " + printable(*request.output) : "",
      counted(schedule.slab_count(), "slab"), size_text(schedule.largest_slab_bytes()),
      options.grid.empty() ? "" : concat(" on the grid ", options.grid), size_text(least),
      size_text(most), size_text(buffers + peak_resident_bytes()), size_text(buffers));
}

}  // namespace kindling::detail

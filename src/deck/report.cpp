// The text of a dry run, and the summary after a real one.

#include "deck/report.hpp"

#include <fmt/format.h>

#include "base/display.hpp"
#include "base/paths.hpp"
#include "base/system_memory.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "job/claim.hpp"
#include "job/job.hpp"

namespace kindling::detail {
namespace {

std::string size_text(std::int64_t bytes) { return bytes_text(static_cast<double>(bytes)); }
std::string counted(std::int64_t count, const char* noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

TableRows tensor_rows(const DeckJob& job) {
  TableRows rows{{"tensor", "factory", "dtype", "shape", "bytes"}};
  for (std::size_t t = 0; t < job.items().size(); ++t) {
    const auto& made = std::get<Recipe>(job.items()[t].content);
    rows.push_back({printable(job.items()[t].name),
                    std::string(job.request().deck.tensors[t].function), concat(made.dtype()),
                    concat(made.sizes()),
                    made.layout() == strided ? size_text(made.nbytes()) : concat(made.layout())});
  }
  return rows;
}

std::string how_it_runs(const DeckJob& job, int threads) {
  const auto& as_rank = job.request().as_rank;
  return concat("seed ", job.seed(), ", engine ", job.request().deck.engine, "; ",
                as_rank ? concat("rank ", as_rank->rank, " of ", as_rank->ranks, " alone")
                        : counted(job.team().size(), "rank"),
                " with ", counted(threads, "thread"), " on ", job.device(), '\n');
}

std::string phase_table(const WriteReport& report) {
  TableRows rows{{"phase", "seconds: min", "mean", "max", "  GiB/s a rank: min", "mean", "max"}};
  for (const auto& [name, phase] : named_phases) {
    auto& row = rows.emplace_back(1, name);
    const auto& [seconds, rate] = report.*phase;
    for (const double each : {seconds.min, seconds.mean, seconds.max})
      row.push_back(fmt::format("{:.3f}", each));
    for (const double each : {rate.min, rate.mean, rate.max})
      row.push_back(rate.max == 0 ? "-" : fmt::format("{:.2f}", each / 0x1p30));
  }
  return table(rows, "lrrrrrr");
}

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

}  // namespace

std::string dry_run_text(const DeckJob& job, int threads) {
  const Team& team = job.team();
  const JobRequest& request = job.request();
  const WriteOptions& options = request.deck.io;
  const Contents contents = contents_of(job.items(), team);
  const Fate fate = request.mode == JobRequest::Mode::discard ? Fate::discarded : Fate::kept;
  const auto geometry = Geometry::choose(contents, options, team, job.place().ranks, threads, fate);
  const Schedule schedule = schedule_of(contents, geometry);
  const Share share = share_for(schedule, options, job.place());
  const std::int64_t own = share_bytes(schedule, share, job.place().ranks);
  const std::int64_t least = team.reduced(own, MPI_MIN);
  const std::int64_t most = team.reduced(own, MPI_MAX);
  const std::int64_t buffers = schedule.largest_slab_bytes() * SlabMaker::buffers_on(job.device()) +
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
      table(rows, "llllrl"), how_it_runs(job, threads), counted(std::ssize(job.items()), "tensor"),
      size_text(logical_bytes(contents)), size_text(schedule.bytes()), schedule.bytes(),
      request.output ? " into " + printable(*request.output) : "",
      counted(schedule.slab_count(), "slab"), size_text(schedule.largest_slab_bytes()),
      options.grid.empty() ? "" : concat(" on the grid ", options.grid), size_text(least),
      size_text(most), size_text(buffers + peak_resident_bytes()), size_text(buffers));
}

std::string summary_text(const DeckJob& job, int threads, const WriteReport& report) {
  using Outcome = WriteReport::Outcome;
  TableRows rows = tensor_rows(job);
  rows[0].emplace_back(job.request().as_rank ? "digest of this share" : "digest");
  for (std::size_t t = 0; t < report.digests.size(); ++t)
    rows[t + 1].push_back(hex_text(report.digests[t]));
  const std::string tensors = report.digests.empty() ? "" : table(rows, "llllrl") + '\n';
  const auto& output = job.request().output;
  if (report.outcome == Outcome::already_complete)
    return tensors + printable(output.value()) + " is already complete\n";
  return fmt::format(
      "{}{}\n{}{} logical, {} generated, {} written{} in {:.3g} s{}\n", tensors,
      phase_table(report), how_it_runs(job, threads), size_text(report.logical_bytes),
      size_text(report.generated_bytes), size_text(report.written_bytes),
      report.resumed_bytes > 0 ? ", " + size_text(report.resumed_bytes) + " already done" : "",
      report.seconds,
      !output                              ? ""
      : report.outcome == Outcome::stopped ? ": " + printable(partial_path(target_of(*output)))
                                           : ": " + printable(*output));
}

}  // namespace kindling::detail

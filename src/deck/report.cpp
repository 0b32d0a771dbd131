// The summary after a job.

#include "deck/report.hpp"

#include <fmt/format.h>

#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "job/claim.hpp"

namespace kindling::detail {
namespace {

std::string digests_text(const DeckJob& job, const WriteReport& report) {
  if (report.digests.empty()) return "";
  TableRows rows = tensor_rows(job);
  rows[0].emplace_back(job.request().as_rank ? "digest of this share"
                       : report.outcome == WriteReport::Outcome::already_complete
                           ? "recorded digest"
                           : "digest");
  for (std::size_t t = 0; t < report.digests.size(); ++t)
    rows[t + 1].push_back(hex_text(report.digests[t]));
  const std::string whole = job.request().as_rank ? ""
                                                  : "the whole job's digest is " +
                                                        hex_text(job_digest(job, report)) + '\n';
  return table(rows, "llllrl") + whole + '\n';
}

std::string work_text(const DeckJob& job, int threads, const JobRuns& runs) {
  const Timings& timings = runs.timings;
  using Outcome = WriteReport::Outcome;
  const WriteReport& report = timings.last();
  const auto& output = job.request().output;
  if (report.outcome == Outcome::already_complete)
    return printable(output.value()) + " is already complete\n";
  return fmt::format(
      "{}\n{}{} logical, {} generated, {} written{} in {:.3g} s{}\n{}", timings.phases_text(),
      how_it_runs(job, threads), size_text(report.logical_bytes), size_text(report.generated_bytes),
      size_text(report.written_bytes),
      report.resumed_bytes > 0 ? ", " + size_text(report.resumed_bytes) + " already done" : "",
      report.seconds,
      !output                              ? ""
      : report.outcome == Outcome::stopped ? ": " + printable(partial_path(target_of(*output)))
                                           : ": " + printable(runs.set_aside.value_or(*output)),
      timings.figure_of_merit_text());
}

}  // namespace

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
  const std::string& card = job.request().deck.engine_options.card;
  return concat("seed ", job.seed(), ", engine ", job.request().deck.engine,
                card.empty() ? "" : ", card " + card, "; ",
                as_rank ? concat("rank ", as_rank->rank, " of ", as_rank->ranks, " alone")
                        : counted(job.team().size(), "rank"),
                " with ", counted(threads, "thread"), " on ", job.device(), '\n');
}

std::string summary_text(const DeckJob& job, int threads, const JobRuns& runs) {
  return digests_text(job, runs.timings.last()) + work_text(job, threads, runs) +
         (runs.judgement ? runs.judgement->line + '\n' : "");
}

}  // namespace kindling::detail

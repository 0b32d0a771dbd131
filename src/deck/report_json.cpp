// A job's report as JSON, whose keys docs/mini-app.md lists.

#include <nlohmann/json.hpp>

#include "base/json.hpp"
#include "base/text.hpp"
#include "deck/report.hpp"

namespace kindling::detail {
namespace {

/// Under the names of a deck's [io].
Json io_settings(const WriteOptions& options, const WriteReport& report) {
  if (report.outcome == WriteReport::Outcome::already_complete) return {};
  return {{"slab_size", report.slab_bytes},
          {"grid", options.grid.vec()},
          {"chunks", !options.chunks.empty() ? Json(options.chunks.vec())
                     : options.chunked       ? Json(*options.chunked)
                                             : Json("auto")},
          {"compression", options.compression},
          {"collective", is_collective(options)},
          {"alignment", options.alignment > 0 ? Json(options.alignment) : Json()},
          {"sync", options.sync},
          {"write_constants", options.write_constants},
          {"hints", options.hints}};
}

}  // namespace

std::string report_json(const DeckJob& job, const Circumstances& circumstances,
                        const JobRuns& runs) {
  constexpr const char* outcomes[] = {"complete", "already_complete", "stopped"};
  constexpr const char* results[] = {"passed", "failed", "unchecked"};
  const JobRequest& request = job.request();
  const WriteReport& report = runs.timings.last();
  const std::string& card = request.deck.engine_options.card;
  Json json = json_of(circumstances);
  json.update({{"outcome", outcomes[static_cast<int>(report.outcome)]},
               {"verdict",
                runs.judgement ? results[static_cast<int>(runs.judgement->result)] : "unchecked"},
               {"checked_tensors", runs.judgement ? runs.judgement->tensors : 0},
               {"digest", report.digests.empty() || request.as_rank
                              ? Json()
                              : Json(hex_text(job_digest(job, report)))},
               {"output", request.output ? Json(runs.set_aside.value_or(*request.output)) : Json()},
               {"seed", concat(job.seed())},
               {"engine", name(request.deck.engine)},
               {"card", card.empty() ? Json() : Json(card)},
               {"as_rank", request.as_rank ? Json{{"rank", request.as_rank->rank},
                                                  {"ranks", request.as_rank->ranks}}
                                           : Json()},
               {"grid", runs.used.grid.vec()},
               {"device", job.device().str()},
               {"io", io_settings(runs.used, report)},
               {"logical_bytes", report.logical_bytes},
               {"generated_bytes", report.generated_bytes},
               {"written_bytes", report.written_bytes},
               {"resumed_bytes", report.resumed_bytes},
               {"read_bytes", report.read_bytes},
               {"slab_bytes", report.slab_bytes},
               {"share_bytes", json_of(report.share_bytes)}});
  json.update(runs.timings.json());
  Json& tensors = json["tensors"] = Json::array();
  for (std::size_t t = 0; t < job.items().size(); ++t) {
    const auto& made = std::get<Recipe>(job.items()[t].content);
    tensors.push_back(
        {{"name", job.items()[t].name},
         {"factory", request.deck.tensors[t].function},
         {"dtype", name(made.dtype())},
         {"shape", made.sizes().vec()},
         {"bytes", made.nbytes()},
         {"aliases", job.items()[t].aliases},
         {"digest", report.digests.empty() ? Json() : Json(hex_text(report.digests[t]))}});
  }
  return report_text(json);
}

}  // namespace kindling::detail

// A job's report as JSON, whose keys docs/jobs.md lists.

#include <nlohmann/json.hpp>

#include "backend/simd.hpp"
#include "base/json.hpp"
#include "base/text.hpp"
#include "deck/report.hpp"

namespace kindling::detail {
namespace {

constexpr int report_version = 1;

Json json_of(const hdf5::OverRanks& values) {
  return {{"min", values.min}, {"mean", values.mean}, {"max", values.max}};
}

}  // namespace

std::string report_json(const DeckJob& job, const ProcessFacts& process,
                        const WriteReport& report) {
  constexpr const char* outcomes[] = {"complete", "already_complete", "stopped"};
  const JobRequest& request = job.request();
  Json json{{"report_version", report_version},
            {"kindling_version", version()},
            {"outcome", outcomes[static_cast<int>(report.outcome)]},
            {"output", request.output ? Json(*request.output) : Json()},
            {"seed", concat(job.seed())},
            {"engine", name(request.deck.engine)},
            {"ranks", job.team().size()},
            {"threads", process.threads},
            {"as_rank", request.as_rank ? Json{{"rank", request.as_rank->rank},
                                               {"ranks", request.as_rank->ranks}}
                                        : Json()},
            {"grid", request.deck.io.grid.vec()},
            {"device", job.device().str()},
            {"simd", simd_target()},
            {"wall_seconds", process.wall_seconds},
            {"job_seconds", report.seconds},
            {"logical_bytes", report.logical_bytes},
            {"generated_bytes", report.generated_bytes},
            {"written_bytes", report.written_bytes},
            {"resumed_bytes", report.resumed_bytes},
            {"slab_bytes", report.slab_bytes},
            {"share_bytes", json_of(report.share_bytes)},
            {"peak_resident_bytes", process.peak_resident_bytes}};
  for (const auto& [phase_name, phase] : named_phases) {
    json["phases"][phase_name] = {{"seconds", json_of((report.*phase).seconds)},
                                  {"bytes_per_second", json_of((report.*phase).bytes_per_second)}};
  }
  Json& tensors = json["tensors"] = Json::array();
  for (std::size_t t = 0; t < job.items().size(); ++t) {
    const auto& made = std::get<Recipe>(job.items()[t].content);
    tensors.push_back(
        {{"name", job.items()[t].name},
         {"factory", request.deck.tensors[t].function},
         {"dtype", name(made.dtype())},
         {"shape", made.sizes().vec()},
         {"bytes", made.nbytes()},
         {"digest", report.digests.empty() ? Json() : Json(hex_text(report.digests[t]))}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace kindling::detail

// The table that `verify` prints, and its report.

#include "analysis/verdicts.hpp"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/display.hpp"
#include "base/unicode.hpp"

namespace kindling::detail {
namespace {

std::string outcome_of(const Verdict& verdict) {
  if (verdict.fault) return "FAILED";
  if (verdict.check == Verdict::Check::values) return "ok: every value regenerated";
  return (verdict.check == Verdict::Check::digest ? "ok: digest only, since "
                                                  : "not checked, since ") +
         verdict.limit;
}

}  // namespace

void add_differences(std::vector<Verdict>& verdicts, const std::vector<Difference>& differences) {
  std::map<std::string, std::size_t> places;
  for (std::size_t v = 0; v < verdicts.size(); ++v) places[verdicts[v].name] = v;
  for (const auto& [name, what] : differences) {
    const auto [place, is_new] = places.try_emplace(name, verdicts.size());
    if (is_new) verdicts.push_back({name});
    auto& fault = verdicts[place->second].fault;
    if (!fault) fault = "the file's deck lists it, but it " + what;
  }
}

VerdictCounts count_verdicts(const std::vector<Verdict>& verdicts) {
  VerdictCounts counts;
  for (const Verdict& verdict : verdicts) {
    ++(verdict.fault                             ? counts.wrong
       : verdict.check == Verdict::Check::values ? counts.regenerated
       : verdict.check == Verdict::Check::digest ? counts.by_digest
                                                 : counts.unchecked);
  }
  return counts;
}

std::string verdicts_text(const std::string& path, const std::vector<Verdict>& verdicts,
                          const Timings& timings) {
  TableRows rows;
  for (const Verdict& verdict : verdicts)
    rows.push_back({printable(verdict.name), outcome_of(verdict)});
  const VerdictCounts counts = count_verdicts(verdicts);
  return fmt::format("{}{}{} {}: {} regenerated, {} by digest only, {} not checked, {} wrong\n",
                     table(rows, "ll"), timings.figure_of_merit_text(), printable(path),
                     counts.wrong == 0 ? "verified" : "FAILED", counts.regenerated,
                     counts.by_digest, counts.unchecked, counts.wrong);
}

std::string verdicts_json(const VerifyRequest& request, const std::vector<Verdict>& verdicts,
                          const Timings& timings, const Circumstances& circumstances) {
  constexpr const char* checks[] = {"nothing", "digest", "values"};
  Json json = json_of(circumstances);
  json.update({{"input", request.path},
               {"verdict", count_verdicts(verdicts).wrong == 0 ? "passed" : "failed"},
               {"device", request.device.str()},
               {"io", {{"drop_cache", request.drops_cache}, {"shift", request.reading.shift}}},
               {"generated_bytes", timings.last().generated_bytes},
               {"read_bytes", timings.last().read_bytes}});
  json.update(timings.json());
  Json& tensors = json["tensors"] = Json::array();
  for (const Verdict& verdict : verdicts) {
    tensors.push_back({{"name", verdict.name},
                       {"checked", checks[static_cast<int>(verdict.check)]},
                       {"fault", verdict.fault ? Json(*verdict.fault) : Json()}});
  }
  return report_text(json);
}

}  // namespace kindling::detail

// The table that `verify` prints.

#include "analysis/verdicts.hpp"

#include <fmt/format.h>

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

std::string verdicts_text(const std::string& path, const std::vector<Verdict>& verdicts) {
  TableRows rows;
  for (const Verdict& verdict : verdicts)
    rows.push_back({printable(verdict.name), outcome_of(verdict)});
  const VerdictCounts counts = count_verdicts(verdicts);
  return fmt::format("{}{} {}: {} regenerated, {} by digest only, {} not checked, {} wrong\n",
                     table(rows, "ll"), printable(path), counts.wrong == 0 ? "verified" : "FAILED",
                     counts.regenerated, counts.by_digest, counts.unchecked, counts.wrong);
}

}  // namespace kindling::detail

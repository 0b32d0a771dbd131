// Compares a job's digests with the stated ones, where those are of the same values.

#include "deck/judgement.hpp"

#include <algorithm>
#include <map>

#include "base/display.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "random/transforms/scalar.hpp"

namespace kindling::detail {
namespace {

constexpr std::size_t most_mismatches = 10;

/// Where the command line has left the values as the deck's file has them.
struct Unchanged {
  std::vector<bool> tensors;
  bool whole_job;
};

Unchanged unchanged_by_command_line(const DeckJob& job) {
  const auto& saved = job.request().as_saved;
  Unchanged unchanged{std::vector<bool>(job.items().size(), !saved), !saved};
  if (!saved) return unchanged;
  std::map<std::string, std::string> recipes;
  bool has_same_generator = false;
  try {
    const Deck deck = read_deck(*saved);
    if (!deck.seed) return unchanged;
    const Deck& run = job.request().deck;
    has_same_generator = deck.seed == run.seed && deck.engine == run.engine &&
                         deck.engine_options.card == run.engine_options.card;
    for (const hdf5::Item& item : make_recipes(deck, *deck.seed, job.has_earlier_rules()).items)
      recipes[item.name] = std::get<Recipe>(item.content).to_json();
  } catch (const Error&) {
    return unchanged;  // the deck needs its overrides
  }
  for (std::size_t t = 0; t < job.items().size(); ++t) {
    const auto found = recipes.find(job.items()[t].name);
    unchanged.tensors[t] = found != recipes.end() &&
                           found->second == std::get<Recipe>(job.items()[t].content).to_json();
  }
  unchanged.whole_job =
      recipes.size() == job.items().size() && std::ranges::count(unchanged.tensors, false) == 0;
  // Under another seed only the constants are left, which say nothing of the generator.
  if (!unchanged.whole_job && !has_same_generator)
    unchanged.tensors.assign(job.items().size(), false);
  return unchanged;
}

std::optional<std::string> why_not_comparable(const DeckJob& job, const WriteReport& report) {
  if (report.outcome == WriteReport::Outcome::stopped) return "the job was stopped";
  if (job.request().as_rank && job.place().ranks > 1) return "--as-rank makes only a share";
  if (!job.request().deck.seed) return "the seed is random";
  for (const hdf5::Item& item : job.items()) {
    if (!std::get<Recipe>(item.content).is_reproducible())
      return "a stock pool's values do not repeat";
  }
  return std::nullopt;
}

Judgement unchecked(const std::string& reason) {
  return {Judgement::Result::unchecked, "verdict: nothing was checked, since " + reason};
}

/// The digests are as expected. Those of an earlier run's values come from its records, and say
/// nothing of what the file holds now, unless this run has read it back.
Judgement without_mismatch(const DeckJob& job, const WriteReport& report, std::size_t tensors) {
  const bool rests_on_records = report.resumed_bytes > 0 && report.read_bytes == 0;
  if (report.outcome == WriteReport::Outcome::already_complete ||
      (rests_on_records && report.generated_bytes == 0)) {
    return unchecked(
        "an earlier run made every value; it recorded the expected digests, and 'kindling verify' "
        "reads the file");
  }
  std::string line = concat("verdict: passed, with the expected digests for ", tensors, " of ",
                            job.items().size(), " tensors");
  if (rests_on_records)
    line +=
        concat("; those of ", size_text(report.resumed_bytes), " rest on an earlier run's records");
  return {Judgement::Result::passed, line, {}, tensors};
}

/// For someone who has put a tensor's digest at the top of the deck.
std::string advice_on(const DeckJob& job, const WriteReport& report, std::uint64_t stated) {
  const auto found = std::ranges::find(report.digests, stated);
  if (found == report.digests.end()) return "";
  return concat("; that is the digest of ",
                in_quotes(job.items()[found - report.digests.begin()].name),
                ", and belongs in its table");
}

}  // namespace

std::uint64_t job_digest(const DeckJob& job, const WriteReport& report) {
  std::uint64_t sum = 0;
  for (std::size_t t = 0; t < report.digests.size(); ++t)
    sum += scalar::mix(fingerprint(job.items()[t].name) ^ report.digests[t]);
  return sum;
}

std::optional<Judgement> judge(const DeckJob& job, const WriteReport& report) {
  const Deck& deck = job.request().deck;
  const auto has_digest = [](const TensorSpec& tensor) { return tensor.digest.has_value(); };
  if (!deck.digest && std::ranges::none_of(deck.tensors, has_digest)) return std::nullopt;
  if (const auto reason = why_not_comparable(job, report)) return unchecked(*reason);

  const Unchanged unchanged = unchanged_by_command_line(job);
  std::vector<std::string> mismatches;
  const auto note = [&](const std::string& what, std::uint64_t found, std::uint64_t stated) {
    mismatches.push_back(concat("MISMATCH in ", what, ": its digest is ", hex_text(found), ", but ",
                                hex_text(stated), " is expected"));
  };
  std::size_t compared = 0;
  for (std::size_t t = 0; t < deck.tensors.size(); ++t) {
    const auto& stated = deck.tensors[t].digest;
    if (!stated || !(unchanged.tensors[t] || stated->is_override)) continue;
    ++compared;
    if (report.digests[t] != stated->value)
      note(in_quotes(deck.tensors[t].name), report.digests[t], stated->value);
  }
  const bool covers_all = deck.digest && (unchanged.whole_job || deck.digest->is_override);
  const std::size_t tensors = covers_all ? deck.tensors.size() : compared;
  if (covers_all) {
    ++compared;
    if (job_digest(job, report) != deck.digest->value) {
      note("the whole job", job_digest(job, report), deck.digest->value);
      mismatches.back() += advice_on(job, report, deck.digest->value);
    }
  }

  if (compared == 0) return unchecked("the command line changed the deck's values");
  if (mismatches.empty()) return without_mismatch(job, report, tensors);
  const std::string line = concat("verdict: failed, with ", mismatches.size(), " of ", compared,
                                  " expected digests not met");
  mismatches.resize(std::min(mismatches.size(), most_mismatches));
  return Judgement{Judgement::Result::failed, line, mismatches, tensors};
}

}  // namespace kindling::detail

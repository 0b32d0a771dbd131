// Compares a job's digests with the stated ones, where those are of the same values.

#include "deck/judgement.hpp"

#include <algorithm>

#include "base/names.hpp"
#include "base/text.hpp"
#include "random/transforms/scalar.hpp"

namespace kindling::detail {
namespace {

constexpr std::size_t most_mismatches = 10;

bool same_tensor(const hdf5::Item& first, const hdf5::Item& second) {
  return first.name == second.name &&
         std::get<Recipe>(first.content).to_json() == std::get<Recipe>(second.content).to_json();
}

bool has_values_of_saved_deck(const DeckJob& job) {
  const auto& saved = job.request().as_saved;
  if (!saved) return true;
  try {
    const Deck deck = read_deck(*saved);
    return deck.seed &&
           std::ranges::equal(make_recipes(deck, *deck.seed).items, job.items(), same_tensor);
  } catch (const Error&) {
    return false;  // the deck needs its overrides
  }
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

  const bool saved_ones_hold = has_values_of_saved_deck(job);
  const auto holds = [&](const StatedDigest& stated) {
    return saved_ones_hold || stated.is_override;
  };
  std::vector<std::string> mismatches;
  const auto note = [&](const std::string& what, std::uint64_t found, std::uint64_t stated) {
    mismatches.push_back(concat("MISMATCH in ", what, ": its digest is ", hex_text(found), ", but ",
                                hex_text(stated), " is expected"));
  };
  std::size_t compared = 0;
  for (std::size_t t = 0; t < deck.tensors.size(); ++t) {
    const auto& stated = deck.tensors[t].digest;
    if (!stated || !holds(*stated)) continue;
    ++compared;
    if (report.digests[t] != stated->value)
      note(in_quotes(deck.tensors[t].name), report.digests[t], stated->value);
  }
  const bool covers_all = deck.digest && holds(*deck.digest);
  if (covers_all) {
    ++compared;
    if (job_digest(job, report) != deck.digest->value) {
      note("the whole job", job_digest(job, report), deck.digest->value);
      mismatches.back() += advice_on(job, report, deck.digest->value);
    }
  }

  if (compared == 0) return unchecked("the command line changed the deck's values");
  if (mismatches.empty()) {
    return Judgement{Judgement::Result::passed,
                     concat("verdict: passed, with the expected digests for ",
                            covers_all ? deck.tensors.size() : compared, " of ",
                            deck.tensors.size(), " tensors")};
  }
  const std::string line = concat("verdict: failed, with ", mismatches.size(), " of ", compared,
                                  " expected digests not met");
  mismatches.resize(std::min(mismatches.size(), most_mismatches));
  return Judgement{Judgement::Result::failed, line, mismatches};
}

}  // namespace kindling::detail

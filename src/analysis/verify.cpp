// Decides how far each dataset can be checked, checks it, and says what is wrong.

#include "analysis/verify.hpp"

#include <fcntl.h>
#include <map>

#include "analysis/comparison.hpp"
#include "backend/runtime.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "distributed/same_file.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/format.hpp"
#include "hdf5/links.hpp"
#include "hdf5/listing.hpp"
#include "hdf5/stored_digests.hpp"
#include "job/digest.hpp"
#include "job/job.hpp"

namespace kindling::detail {
namespace {

/// Decides from a dataset's attributes how far it can be checked.
std::optional<Recipe> recipe_to_check(const Dataset& dataset, Verdict& verdict,
                                      std::uint64_t& recorded) {
  const auto digest = h5::text(dataset.id(), "digest");
  const auto json = h5::text(dataset.id(), "recipe");
  const auto kind = h5::text(dataset.id(), "digest_kind");
  if (!kind && !json) {
    verdict.limit = "it has no recipe or digest";
    return std::nullopt;
  }
  if (digest == digest_placeholder)
    throw Error("it is unfinished; resume the job that was writing it");
  const auto parsed = parse_hex(digest.value_or(""));
  if (!parsed || kind != digest_kind)
    throw Error("its digest is missing, damaged or of an unknown kind");
  if (h5::text(dataset.id(), "dtype") != name(dataset.dtype()))
    throw Error(concat("its dtype attribute does not say ", dataset.dtype()));
  recorded = *parsed;
  verdict.check = Verdict::Check::digest;
  verdict.limit = "an application wrote it";
  if (!json) return std::nullopt;
  Recipe recipe = Recipe::from_json(*json);
  if (recipe.sizes() != dataset.sizes() || recipe.dtype() != dataset.dtype() ||
      recipe.layout() != strided) {
    throw Error(concat("it is ", dataset.dtype(), ' ', dataset.sizes(), ", but its recipe gives ",
                       recipe.dtype(), ' ', recipe.sizes()));
  }
  verdict.limit = recipe.is_reproducible() ? "" : "a stock pool's values cannot be regenerated";
  if (!recipe.is_reproducible()) return std::nullopt;
  verdict.check = Verdict::Check::values;
  return recipe;
}

std::string describe_difference(hid_t file, const Entry& entry, std::int64_t position) {
  const Shape index = unravel(position, entry.sizes);
  const Shape one = Shape::filled(index.size(), 1);
  const Plan& plan = entry.recipe.value().plan();
  const Series series(plan);
  RawElement expected{};
  materialize_as_stored({}, {&expected, entry.dtype, one, one}, plan, {index, one});
  return concat("first difference at index ", index, ": the file has ",
                Dataset(file, entry.name).read_one(index), ", the recipe gives ",
                load_scalar(entry.dtype, &expected));
}

void drop_from_caches(const std::string& path, const Team& team) {
  team.on_first([&] { h5::open_to_read(path); });
  team.with_node([&](const Team& node) {
    team.agree([&] {
      if (node.is_first()) PosixFile(path, O_RDONLY).drop_from_cache();
    });
  });
}

/// An entry's item is the place of its verdict.
class Verifier {
 public:
  Verifier(const VerifyRequest& request, const Team& team) : request_(request), team_(team) {
    team.agree([&] { file_ = open_known_format(request.path); });
    require_equal_files(request.path, team);
    tally_.creating += tally_.rest();
    const Timed timed(tally_.metadata);
    team.agree([&] {
      const Listing listing = list_datasets(file_);
      for (const std::string& name : listing.numeric) sort_out(name);
      for (const std::string& name : listing.other_datasets)
        verdicts_.push_back({.name = name, .limit = "it does not hold numbers"});
    });
  }

  Verification check() {
    check_values();
    const StoredDigests stored = stored_digests(file_, by_digest_, team_, tally_, request_.reading);
    check_digests(by_digest_, stored.digests);
    add_failures(by_digest_, stored.failures);
    for (const auto& [alias, first] : aliases_) {
      const std::string name = verdicts_[alias].name;
      (verdicts_[alias] = verdicts_[first]).name = name;
    }
    WriteReport work;
    tally_.sum_up(team_, work);
    return {std::move(verdicts_), work};
  }

 private:
  void sort_out(const std::string& name) {
    Verdict& verdict = verdicts_.emplace_back(Verdict{name});
    std::uint64_t& recorded = recorded_digests_.emplace_back();
    try {
      const Dataset dataset(file_, name);
      if (has_aliases(dataset.id())) {
        const auto [first, is_new] =
            first_names_.try_emplace(identity_of(dataset.id()), verdicts_.size() - 1);
        if (!is_new) {
          aliases_[verdicts_.size() - 1] = first->second;
          return;
        }
      }
      const auto recipe = recipe_to_check(dataset, verdict, recorded);
      if (verdict.check == Verdict::Check::nothing) return;
      (recipe ? by_values_ : by_digest_)
          .entries.push_back(
              {name, verdicts_.size() - 1, dataset.sizes(), dataset.dtype(), recipe});
    } catch (const Error& error) {
      verdict.fault = error.what();
    }
  }

  void check_values() {
    Comparison comparison(file_, by_values_, tally_);
    Schedule schedule;
    team_.agree([&] { schedule = comparison.schedule(); });
    const WriteOptions options{.device = request_.device, .progress = request_.reading.progress};
    Job job(by_values_, schedule, team_, options, tally_);
    job.run(Share::even(schedule, request_.reading.place(team_)), comparison);
    // Where no value differs, the digest of what was made is that of what is stored.
    check_digests(by_values_, job.digests());
    const auto differences = comparison.first_differences(team_);
    const ReadFailures& failures = comparison.failures(team_);
    add_failures(by_values_, failures);
    team_.on_first([&] {
      for (std::size_t e = 0; e < differences.size(); ++e) {
        const Entry& entry = by_values_.entries[e];
        if (differences[e] && !failures.by_entry().contains(e))
          verdicts_[entry.item].fault = describe_difference(file_, entry, *differences[e]);
      }
    });
  }

  void add_failures(const Contents& contents, const ReadFailures& failures) {
    for (const auto& [entry, message] : failures.by_entry())
      verdicts_[contents.entries[entry].item].fault = message;
  }

  void check_digests(const Contents& contents, const std::vector<std::uint64_t>& found) {
    for (std::size_t e = 0; e < found.size(); ++e) {
      const std::size_t place = contents.entries[e].item;
      if (found[e] == recorded_digests_[place]) continue;
      verdicts_[place].fault = concat("the values have digest ", hex_text(found[e]), ", but ",
                                      hex_text(recorded_digests_[place]), " is recorded");
    }
  }

  const VerifyRequest& request_;
  const Team& team_;
  Tally tally_;
  h5::Handle file_;
  std::vector<Verdict> verdicts_;
  std::vector<std::uint64_t> recorded_digests_;
  /// A dataset is read under its first name alone. Both give the place of that name's verdict: by
  /// the dataset's identity, and by the place of another name's.
  std::map<std::string, std::size_t> first_names_;
  std::map<std::size_t, std::size_t> aliases_;
  Contents by_values_;
  Contents by_digest_;
};

}  // namespace

Verification verify_file(const VerifyRequest& request, const Team& team) {
  require_kokkos("verify");
  const h5::Quiet quiet;
  if (request.drops_cache) drop_from_caches(request.path, team);
  return Verifier(request, team).check();
}

}  // namespace kindling::detail

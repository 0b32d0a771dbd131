// Decides how far each dataset can be checked, checks it, and reports what is wrong.

#include "inspect/verify.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstring>
#include <map>
#include <nlohmann/json.hpp>
#include <vector>

#include "backend/runtime.hpp"
#include "core/display.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "distributed/same_file.hpp"
#include "hdf5/attributes.hpp"
#include "hdf5/format.hpp"
#include "hdf5/links.hpp"
#include "hdf5/listing.hpp"
#include "hdf5/outputs.hpp"
#include "hdf5/stored_digests.hpp"
#include "job/digest.hpp"
#include "job/geometry.hpp"
#include "job/job.hpp"
#include "job/rank_totals.hpp"
#include "job/schedule.hpp"

namespace kindling::detail {
namespace {

class Comparison final : public Output {
 public:
  Comparison(hid_t file, const Contents& contents, RankTotals& totals)
      : contents_(contents),
        totals_(totals),
        datasets_(file, contents),
        first_differences_(contents.entries.size()) {}

  /// Slabs that suit the way the file is stored. A constant that is a fill value needs none, and is
  /// compared at once.
  Schedule schedule();
  void take(std::size_t entry, const Box& box, const std::byte* values) override;

  /// For each entry, the row-major position of the first element that differs. Collective.
  std::vector<std::optional<std::int64_t>> first_differences(
      const Communicator& communicator) const;

  /// Collective.
  const ReadFailures& failures(const Communicator& communicator) {
    failures_.share(communicator);
    return failures_;
  }

 private:
  ReadFailures failures_;
  const Contents& contents_;
  RankTotals& totals_;
  OpenDatasets datasets_;
  std::vector<std::byte> stored_;
  std::vector<std::optional<std::int64_t>> first_differences_;
};

Slabs slabs_for(const Entry& entry, const Dataset& dataset) {
  if (order_of_values(entry) == nullptr || dataset.chunk()) return dataset.slabs(read_slab_bytes);
  return reordered_slabs(entry, entry.sizes, read_slab_bytes, usual_reordered_slab_bytes);
}

Schedule Comparison::schedule() {
  Schedule schedule;
  for (std::size_t e = 0; e < contents_.entries.size(); ++e) {
    const Dataset& dataset = datasets_[e];
    const auto constant = contents_.entries[e].constant();
    if (!constant || product(dataset.sizes()) == 0 || !dataset.is_unwritten()) {
      schedule.add(e, dataset.sizes(), dataset.dtype(), slabs_for(contents_.entries[e], dataset));
      continue;
    }
    const RawElement fill = dataset.first_element();
    if (std::memcmp(&fill, &constant->value, sizeof fill) != 0) first_differences_[e] = 0;
  }
  schedule.find_chains(contents_);
  return schedule;
}

void Comparison::take(std::size_t entry, const Box& box, const std::byte* values) {
  const Timed timed(totals_.reading);
  const Dataset& dataset = datasets_[entry];
  const std::int64_t width = element_size(dataset.dtype());
  const std::size_t bytes = product(box.extent) * width;
  stored_.resize(std::max(bytes, stored_.size()));
  if (!failures_.attempt(entry, [&] { dataset.read(box, stored_.data()); })) return;
  totals_.read_bytes += static_cast<std::int64_t>(bytes);
  if (std::memcmp(stored_.data(), values, bytes) == 0) return;
  const std::int64_t within =
      (std::mismatch(values, values + bytes, stored_.begin()).first - values) / width;
  const Shape strides = row_major_strides(dataset.sizes());
  const std::int64_t position =
      dot(box.offset, strides) + dot(unravel(within, box.extent), strides);
  first_differences_[entry] = std::min(position, first_differences_[entry].value_or(position));
}

std::vector<std::optional<std::int64_t>> Comparison::first_differences(
    const Communicator& communicator) const {
  std::vector<std::int64_t> equal_before(first_differences_.size());
  const auto count_of = [&](std::size_t e) { return product(contents_.entries[e].sizes); };
  for (std::size_t e = 0; e < equal_before.size(); ++e)
    equal_before[e] = first_differences_[e].value_or(count_of(e));
  communicator.reduce(equal_before, MPI_MIN);
  std::vector<std::optional<std::int64_t>> firsts(equal_before.size());
  for (std::size_t e = 0; e < firsts.size(); ++e) {
    if (equal_before[e] < count_of(e)) firsts[e] = equal_before[e];
  }
  return firsts;
}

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
  RawElement expected{};
  materialize_as_stored({}, {&expected, entry.dtype, one, one}, plan, {index, one});
  return concat("first difference at index ", index, ": the file has ",
                Dataset(file, entry.name).read_one(index), ", the recipe gives ",
                load_scalar(entry.dtype, &expected));
}

void drop_from_caches(const std::string& path, const Communicator& communicator) {
  communicator.on_root([&] { h5::open_to_read(path); });
  communicator.with_node([&](const Communicator& node) {
    communicator.throw_on_all_if_any_fails([&] {
      if (node.is_root()) PosixFile(path, O_RDONLY).drop_from_cache();
    });
  });
}

/// In its entries, `item` is the index of the dataset's verdict.
class Verifier {
 public:
  Verifier(const VerifyRequest& request, const Communicator& communicator)
      : request_(request), communicator_(communicator) {
    communicator.throw_on_all_if_any_fails([&] { file_ = open_known_format(request.path); });
    require_equal_files(request.path, communicator);
    totals_.creating += totals_.rest();
    const Timed timed(totals_.metadata);
    communicator.throw_on_all_if_any_fails([&] {
      const Listing listing = list_datasets(file_);
      for (const std::string& name : listing.numeric) sort_out(name);
      for (const std::string& name : listing.other_datasets)
        verdicts_.push_back({.name = name, .limit = "it does not hold numbers"});
    });
  }

  Verification check() {
    check_values();
    const StoredDigests stored =
        stored_digests(file_, by_digest_, communicator_, totals_, request_.reading);
    check_digests(by_digest_, stored.digests);
    add_failures(by_digest_, stored.failures);
    for (const auto& [alias, first] : aliases_) {
      const std::string name = verdicts_[alias].name;
      (verdicts_[alias] = verdicts_[first]).name = name;
    }
    WriteReport work;
    totals_.sum_up(communicator_, work);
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
    Comparison comparison(file_, by_values_, totals_);
    Schedule schedule;
    communicator_.throw_on_all_if_any_fails([&] { schedule = comparison.schedule(); });
    const WriteOptions options{.device = request_.device, .progress = request_.reading.progress};
    Job job(by_values_, schedule, communicator_, options, totals_);
    job.run(Share::even(schedule, request_.reading.place(communicator_)), comparison);
    // Where no value differs, the digest of what was made is that of what is stored.
    check_digests(by_values_, job.digests());
    const auto differences = comparison.first_differences(communicator_);
    const ReadFailures& failures = comparison.failures(communicator_);
    add_failures(by_values_, failures);
    communicator_.on_root([&] {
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
  const Communicator& communicator_;
  RankTotals totals_;
  h5::Handle file_;
  std::vector<Verdict> verdicts_;
  std::vector<std::uint64_t> recorded_digests_;
  /// A dataset is read only under its first name. These give the index of that name's verdict, by
  /// the dataset's identity and by the index of another name's verdict.
  std::map<std::string, std::size_t> first_names_;
  std::map<std::size_t, std::size_t> aliases_;
  Contents by_values_;
  Contents by_digest_;
};

}  // namespace

Verification verify_file(const VerifyRequest& request, const Communicator& communicator) {
  require_kokkos("verify");
  const h5::Quiet quiet;
  if (request.drops_cache) drop_from_caches(request.path, communicator);
  return Verifier(request, communicator).check();
}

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
                          const Timings& timings, const RunInfo& run_info) {
  constexpr const char* checks[] = {"nothing", "digest", "values"};
  Json json = json_of(run_info);
  json.update({{"input", request.path},
               {"verdict", count_verdicts(verdicts).wrong == 0 ? "passed" : "failed"},
               {"device", request.device.str()},
               {"kernels", name_of_kernels(request.device)},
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

#include "io/verify.hpp"

#include <cstring>

#include "core/fail.hpp"
#include "core/names.hpp"
#include "factories/element_kernels.hpp"
#include "factories/materialize.hpp"
#include "io/dataset.hpp"
#include "io/digest.hpp"
#include "io/slab_maker.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t slab_bytes = 1 << 20;
constexpr std::int64_t no_difference = INT64_MAX;

struct Subject {
  std::string name;
  /// If set, the values are compared with it.
  std::optional<Recipe> recipe{};
};

struct Findings {
  std::vector<std::uint64_t> digests;
  /// Row-major positions.
  std::vector<std::int64_t> first_differences;
};

void regenerate(const Recipe& recipe, const Box& box, void* values) {
  const Memory memory{values, recipe.dtype(), box.extent, row_major_strides(box.extent)};
  if (const Constant* constant = recipe.plan().constant())
    return fill_constant({}, memory, constant->value);
  materialize({}, memory, recipe.plan(), box);
}

std::int64_t first_difference(const Recipe& recipe, const Box& box, const std::byte* stored,
                              std::byte* made) {
  regenerate(recipe, box, made);
  const std::int64_t width = element_size(recipe.dtype());
  const std::int64_t bytes = product(box.extent) * width;
  if (std::memcmp(stored, made, bytes) == 0) return no_difference;
  const Shape strides = row_major_strides(recipe.sizes());
  const std::int64_t within = (std::mismatch(stored, stored + bytes, made).first - stored) / width;
  return dot(box.offset, strides) + dot(unravel(within, box.extent), strides);
}

/// Gives the stored datasets to the schedule, and settles at once those that are one fill value.
Schedule schedule_reads(hid_t file, const std::vector<Subject>& subjects, const Team& team,
                        Findings& findings) {
  Schedule schedule;
  for (std::size_t s = 0; s < subjects.size(); ++s) {
    const Dataset dataset(file, subjects[s].name);
    const auto& recipe = subjects[s].recipe;
    const std::int64_t count = product(dataset.sizes());
    if (count == 0 || !dataset.is_unwritten() || (recipe && !recipe->is_constant())) {
      schedule.add(s, dataset.sizes(), dataset.dtype(), dataset.tiling(slab_bytes));
    } else if (team.is_first()) {
      RawElement fill{};
      dataset.read(
          {Shape::filled(dataset.sizes().size(), 0), Shape::filled(dataset.sizes().size(), 1)},
          &fill);
      findings.digests[s] = digest_constant(fill, dataset.dtype(), count);
      if (recipe && std::memcmp(&fill, &recipe->plan().constant()->value, sizeof fill) != 0)
        findings.first_differences[s] = 0;
    }
  }
  return schedule;
}

Findings examine(hid_t file, const std::vector<Subject>& subjects, const Team& team) {
  Findings findings{std::vector<std::uint64_t>(subjects.size()),
                    std::vector<std::int64_t>(subjects.size(), no_difference)};
  team.agree([&] {
    const Schedule schedule = schedule_reads(file, subjects, team, findings);
    const Block stored = allocate("verify", schedule.largest_slab_bytes(), {});
    const Block made = allocate("verify", schedule.largest_slab_bytes(), {});
    std::optional<Dataset> dataset;
    std::size_t open = SIZE_MAX;
    Share share = Share::even(schedule, team.rank(), team.size());
    while (const auto slab = share.next()) {
      const Task& task = schedule.tasks()[slab->task];
      const Subject& subject = subjects[task.entry];
      if (std::exchange(open, task.entry) != task.entry) dataset.emplace(file, subject.name);
      for (const Box& box : task.tiling.slab(slab->index)) {
        dataset->read(box, stored.data);
        findings.digests[task.entry] +=
            digest_box(stored.data, dataset->dtype(), dataset->sizes(), box);
        std::int64_t& first = findings.first_differences[task.entry];
        if (subject.recipe)
          first = std::min(first, first_difference(*subject.recipe, box, stored.data, made.data));
      }
    }
  });
  team.add_up(findings.digests);
  team.reduce(findings.first_differences, MPI_MIN);
  return findings;
}

/// Decides from a dataset's attributes how far it can be checked.
std::optional<Recipe> plan_check(const Dataset& dataset, Verdict& verdict,
                                 std::uint64_t& recorded) {
  const auto digest = h5::text(dataset.id(), "digest");
  const auto json = h5::text(dataset.id(), "recipe");
  const auto kind = h5::text(dataset.id(), "digest_kind");
  if (!kind && !json) {
    verdict.limit = "it has no recipe or digest";
    return std::nullopt;
  }
  if (digest == digest_placeholder) throw Error("it is unfinished; complete it with --resume");
  const auto parsed = parse_digest(digest.value_or(""));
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

std::string describe_difference(hid_t file, const std::string& name, const Recipe& recipe,
                                std::int64_t position) {
  const Shape index = unravel(position, recipe.sizes());
  RawElement expected{};
  regenerate(recipe, {index, Shape::filled(index.size(), 1)}, &expected);
  return concat("first difference at index ", index, ": the file has ",
                Dataset(file, name).read_one(index), ", the recipe gives ",
                load_scalar(recipe.dtype(), &expected));
}

}  // namespace

std::vector<Verdict> verify_file(const std::string& path, const Team& team) {
  require_kokkos("verify");
  const h5::Quiet quiet;
  h5::Handle file;
  std::vector<Verdict> verdicts;
  std::vector<Subject> subjects;
  std::vector<std::pair<std::size_t, std::uint64_t>> recorded;  // each subject's verdict and digest
  team.agree([&] {
    file = open_known_format(path);
    const Listing listing = list_datasets(file);
    for (const std::string& name : listing.numeric) {
      Verdict& verdict = verdicts.emplace_back(Verdict{name});
      try {
        std::uint64_t digest = 0;
        auto recipe = plan_check(Dataset(file, name), verdict, digest);
        if (verdict.check == Verdict::Check::nothing) continue;
        subjects.push_back({name, std::move(recipe)});
        recorded.emplace_back(verdicts.size() - 1, digest);
      } catch (const Error& error) {
        verdict.fault = error.what();
      }
    }
    for (const std::string& name : listing.other_datasets)
      verdicts.push_back({.name = name, .limit = "it does not hold numbers"});
  });
  const Findings findings = examine(file, subjects, team);
  team.on_first([&] {
    for (std::size_t s = 0; s < subjects.size(); ++s) {
      const auto& [place, digest] = recorded[s];
      if (findings.first_differences[s] != no_difference) {
        verdicts[place].fault = describe_difference(
            file, subjects[s].name, subjects[s].recipe.value(), findings.first_differences[s]);
      } else if (findings.digests[s] != digest) {
        verdicts[place].fault = concat("the values have digest ", digest_text(findings.digests[s]),
                                       ", but ", digest_text(digest), " is recorded");
      }
    }
  });
  return verdicts;
}

std::vector<std::uint64_t> stored_digests(const std::string& path,
                                          const std::vector<std::string>& names, const Team& team) {
  h5::Handle file;
  team.agree([&] { file = h5::open_to_read(path); });
  std::vector<Subject> subjects;
  subjects.reserve(names.size());
  for (const std::string& name : names) subjects.push_back({name});
  return examine(file, subjects, team).digests;
}

}  // namespace kindling::detail

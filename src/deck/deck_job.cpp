// Turns a request into recipes, runs them as often as was asked, and compares the digests with the
// deck's.

#include "deck/deck_job.hpp"

#include <algorithm>
#include <map>

#include "core/display.hpp"
#include "core/files.hpp"
#include "core/text.hpp"
#include "deck/input_files.hpp"
#include "deck/stored_deck.hpp"
#include "factories/recipe.hpp"
#include "hdf5/side_file.hpp"
#include "hdf5/write_file.hpp"
#include "hdf5/xdmf.hpp"
#include "inspect/run_info.hpp"
#include "job/discard.hpp"
#include "job/output_lock.hpp"
#include "random/transforms.hpp"

namespace kindling::detail {
namespace {

std::optional<std::uint64_t> seed_to_resume(const std::string& path) {
  const auto of_finished = is_being_replaced(path) ? std::nullopt : recorded_seed(path);
  return of_finished ? of_finished : recorded_seed(partial_path(path));
}

/// A resumed job with a random seed takes the seed that its file records.
std::uint64_t choose_seed(const JobRequest& request, const Communicator& communicator) {
  if (request.deck.seed) return *request.deck.seed;
  std::uint64_t seed = 0;
  communicator.on_root([&] {
    const bool resumes = request.deck.io.resume && request.output;
    const auto recorded = resumes ? seed_to_resume(target_of(*request.output)) : std::nullopt;
    seed = recorded ? *recorded : Generator().seed();
  });
  communicator.sum_in_place({&seed, 1});
  return seed;
}

void find_inputs_of(JobRequest& request, const Communicator& communicator) {
  const bool writes = request.output && !request.dry_run;
  find_inputs(request.deck, request.output, writes, communicator);
  if (!writes || !request.deck.io.resume || request.deck.inputs.empty()) return;
  communicator.on_root([&] {
    const DatasetInputs before = recorded_inputs(file_to_resume(target_of(request.output.value())));
    for (const auto& [given, input] : request.deck.inputs) {
      if (before.contains(input.text()))
        require_unchanged(input, before.at(input.text()), "the job began, so it cannot resume");
    }
  });
}

/// A job that release 1.1.0 began is finished under its rules.
bool resumes_under_earlier_rules(const JobRequest& request, std::uint64_t seed,
                                 const Communicator& communicator) {
  if (!request.deck.io.resume || !request.output) return false;
  std::int64_t fits = 0;
  communicator.on_root([&] {
    const std::string begun = file_to_resume(target_of(*request.output));
    try {
      const DeckComparison comparison = compare_with_deck(begun, request.deck, seed);
      fits = comparison.from_file && comparison.differences.empty();
    } catch (const Error&) {
      fits = 0;  // what is wrong with the file or the deck is found again, and told, later
    }
  });
  return communicator.reduced(fits, MPI_MAX) != 0;
}

}  // namespace

DeckJob::DeckJob(JobRequest request, const Communicator& communicator)
    : request_(std::move(request)),
      communicator_(communicator),
      seed_(choose_seed(request_, communicator)) {
  if (!request_.deck.io.device) request_.deck.io.device = available_devices().back();
  find_inputs_of(request_, communicator);
  const bool from_file = resumes_under_earlier_rules(request_, seed_, communicator);
  communicator.throw_on_all_if_any_fails(
      [&] { recipes_ = make_recipes(request_.deck, seed_, from_file); });
}

void DeckJob::check_paths(const OptionSpellings& spellings) const {
  const bool force = request_.deck.io.force;
  std::vector<std::string> precious = recipes_.input_files;
  if (request_.deck_file) precious.push_back(*request_.deck_file);
  if (const auto& output = request_.output) {
    for (const std::string& input : precious) {
      if (same_file(*output, input))
        fail(*output, "is an input of this job, so it cannot be its output");
    }
    const std::string target = target_of(*output);
    precious.insert(precious.end(), {target, partial_path(target), journal_path(target)});
  }
  if (request_.xdmf) {
    const auto is_own = [&](const std::string& sidecar) {
      return is_own_sidecar(sidecar, request_.output.value());
    };
    require_safe_to_write("--xdmf", *request_.xdmf, precious, {is_own, force, spellings.force});
    precious.push_back(*request_.xdmf);
  }
  if (request_.report) require_safe_to_report(*request_.report, precious, force);
}

std::string DeckJob::printed() const {
  std::string text;
  for (std::size_t t = 0; t < items().size(); ++t) {
    const auto& made = std::get<Recipe>(items()[t].content);
    const bool requires_grad = spec_of(t).requires_grad;
    text += device().is_meta()
                ? to_string(made.materialize({.device = device(), .requires_grad = requires_grad}))
                : print_recipe(made, requires_grad);
    text += '\n';
  }
  return text;
}

WrittenFile DeckJob::run(const OptionSpellings& spellings, const Acceptance& accepts,
                         std::function<bool()> should_stop,
                         std::function<void(std::int64_t, std::int64_t)> progress) const {
  const KeepInputsOpen keeper;
  WriteOptions options = request_.deck.io;
  options.should_stop = std::move(should_stop);
  options.progress = std::move(progress);
  if (!request_.output) {
    WrittenFile nothing{generate_only(items(), communicator_, options, place()), options};
    nothing.used.compression = 0;
    nothing.used.sync = nothing.used.collective = false;
    return nothing;
  }
  options.deck = deck_to_store(request_.deck, seed_, recipes_);
  return write_file(*request_.output, items(), communicator_, options, spellings, accepts);
}

namespace {

constexpr std::size_t most_mismatches = 10;

/// Which tensors still have the values of the deck's file, after the command line's changes.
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
    Deck deck = read_deck(*saved);
    if (!deck.seed) return unchanged;
    const Deck& run = job.request().deck;
    deck.inputs = run.inputs;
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
  // Under another seed only the constants are unchanged, and checking those would prove nothing
  // about the generator.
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

JobVerdict unchecked(const std::string& reason) {
  return {JobVerdict::Result::unchecked, "verdict: nothing was checked, since " + reason};
}

/// Gives the verdict when all digests are as expected. The digests of an earlier run come from its
/// records, so they say nothing of what the file holds now, unless this run has read it back.
JobVerdict without_mismatch(const DeckJob& job, const WriteReport& report, std::size_t tensors) {
  const bool rests_on_records =
      report.resumed_bytes > 0 && report.read_bytes < report.resumed_bytes + report.generated_bytes;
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
  return {JobVerdict::Result::passed, line, {}, tensors};
}

/// Gives a hint to someone who has put a tensor's digest at the top of the deck.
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

std::optional<JobVerdict> verdict_on(const DeckJob& job, const WriteReport& report) {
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
  for (std::size_t t = 0; t < job.items().size(); ++t) {
    const auto& stated = job.spec_of(t).digest;
    if (!stated || !(unchanged.tensors[t] || stated->is_override)) continue;
    ++compared;
    if (report.digests[t] != stated->value)
      note(in_quotes(job.items()[t].name), report.digests[t], stated->value);
  }
  const bool covers_all = deck.digest && (unchanged.whole_job || deck.digest->is_override);
  const std::size_t tensors = covers_all ? job.items().size() : compared;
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
  return JobVerdict{JobVerdict::Result::failed, line, mismatches, tensors};
}

namespace {

Timings::Work work_of(const JobRequest& request) {
  if (!request.output) return Timings::Work::generated;
  return request.deck.io.sync ? Timings::Work::written_and_synced : Timings::Work::written;
}

/// A repeated job removes its last file first. Replacing it would take twice the space, and add the
/// removal to the next run's time.
Permissions remove_output(const std::string& target) {
  const Permissions permissions(target);
  remove_file_and_parts(target);
  return permissions;
}

}  // namespace

JobRuns run_repeatedly(const DeckJob& job, const OptionSpellings& spellings,
                       const std::function<bool()>& should_stop,
                       const std::function<void(std::int64_t, std::int64_t)>& progress) {
  const Communicator& communicator = job.communicator();
  const auto& output = job.request().output;
  JobRuns runs{Timings(work_of(job.request()))};
  std::optional<Permissions> of_first_file;
  const auto is_as_expected = [&](const std::vector<std::uint64_t>& digests) {
    const auto verdict = verdict_on(job, {.digests = digests});
    return !verdict || verdict->result != JobVerdict::Result::failed;
  };
  while (true) {
    WrittenFile written = job.run(spellings, is_as_expected, should_stop, progress);
    runs.timings.add(std::move(written.report));
    runs.used = std::move(written.used);
    runs.mpi_io = std::move(written.mpi_io);
    runs.set_aside = std::move(written.set_aside);
    const bool is_complete = runs.timings.last().outcome != WriteReport::Outcome::stopped;
    communicator.on_root([&] {
      if (of_first_file && output && is_complete) of_first_file->give_to(target_of(*output));
      runs.verdict = verdict_on(job, runs.timings.last());
      if (runs.set_aside) {
        runs.verdict.value().line +=
            concat("; ", printable(output.value()), " is unchanged, and the new file is ",
                   printable(*runs.set_aside));
      }
    });
    std::int64_t ends[] = {runs.verdict && runs.verdict->result == JobVerdict::Result::failed,
                           should_stop()};
    communicator.reduce(ends, MPI_MAX);
    runs.has_failed = ends[0] != 0;
    if (runs.has_failed || ends[1] != 0 || !is_complete ||
        runs.timings.runs() == job.request().repeats)
      return runs;
    communicator.on_root([&] {
      if (output) of_first_file = remove_output(target_of(*output));
    });
  }
}

}  // namespace kindling::detail

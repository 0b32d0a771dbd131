// Turns a request into recipes, and runs them as the request's mode says.

#include "deck/deck_job.hpp"

#include "analysis/circumstances.hpp"
#include "base/paths.hpp"
#include "deck/stored_deck.hpp"
#include "hdf5/side_file.hpp"
#include "hdf5/write_file.hpp"
#include "hdf5/xdmf.hpp"
#include "job/claim.hpp"
#include "job/discard.hpp"
#include "recipe/print.hpp"

namespace kindling::detail {
namespace {

std::optional<std::uint64_t> seed_to_resume(const std::string& path) {
  const auto of_finished = is_being_replaced(path) ? std::nullopt : recorded_seed(path);
  return of_finished ? of_finished : recorded_seed(partial_path(path));
}

/// A random seed is the one on record, if there is a file to be resumed.
std::uint64_t choose_seed(const JobRequest& request, const Team& team) {
  if (request.deck.seed) return *request.deck.seed;
  std::uint64_t seed = 0;
  team.on_first([&] {
    const bool resumes = request.deck.io.resume && request.output;
    const auto recorded = resumes ? seed_to_resume(target_of(*request.output)) : std::nullopt;
    seed = recorded ? *recorded : Generator().seed();
  });
  team.add_up({&seed, 1});
  return seed;
}

/// A job that release 1.1.0 began is finished under its rules.
bool resumes_under_earlier_rules(const JobRequest& request, std::uint64_t seed, const Team& team) {
  if (!request.deck.io.resume || !request.output) return false;
  std::int64_t fits = 0;
  team.on_first([&] {
    const std::string target = target_of(*request.output);
    const std::string begun = path_exists(partial_path(target)) ? partial_path(target) : target;
    try {
      const DeckComparison comparison = compare_with_deck(begun, request.deck, seed);
      fits = comparison.from_file && comparison.differences.empty();
    } catch (const Error&) {
      fits = 0;  // what is wrong with the file or the deck is found again, and told, later
    }
  });
  return team.reduced(fits, MPI_MAX) != 0;
}

}  // namespace

DeckJob::DeckJob(JobRequest request, const Team& team)
    : request_(std::move(request)), team_(team), seed_(choose_seed(request_, team)) {
  if (!request_.deck.io.device) request_.deck.io.device = available_devices().back();
  const bool from_file = resumes_under_earlier_rules(request_, seed_, team);
  team.agree([&] { recipes_ = make_recipes(request_.deck, seed_, from_file); });
}

void DeckJob::check_paths(const Terms& terms) const {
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
    require_safe_to_write("--xdmf", *request_.xdmf, precious, {is_own, force, terms.force});
    precious.push_back(*request_.xdmf);
  }
  if (request_.report) require_safe_to_report(*request_.report, precious, force);
}

std::string DeckJob::printed() const {
  std::string text;
  for (std::size_t t = 0; t < items().size(); ++t) {
    const auto& made = std::get<Recipe>(items()[t].content);
    const bool requires_grad = request_.deck.tensors[t].requires_grad;
    text += device().is_meta()
                ? to_string(made.materialize({.device = device(), .requires_grad = requires_grad}))
                : print_recipe(made, requires_grad);
    text += '\n';
  }
  return text;
}

WrittenFile DeckJob::run(const Terms& terms, const Acceptance& accepts,
                         std::function<bool()> should_stop,
                         std::function<void(std::int64_t, std::int64_t)> progress) const {
  WriteOptions options = request_.deck.io;
  options.should_stop = std::move(should_stop);
  options.progress = std::move(progress);
  if (!request_.output) {
    WrittenFile nothing{generate_only(items(), team_, options, place()), options};
    nothing.used.compression = 0;
    nothing.used.sync = nothing.used.collective = false;
    nothing.used.hints.clear();
    return nothing;
  }
  options.deck = deck_to_store(request_.deck, seed_, items());
  return write_file(*request_.output, items(), team_, options, terms, accepts);
}

}  // namespace kindling::detail

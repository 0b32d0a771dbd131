#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "app/commands.hpp"
#include "app/deck_recipes.hpp"
#include "app/progress.hpp"
#include "app/report.hpp"
#include "app/xdmf.hpp"
#include "factories/build.hpp"
#include "io/job.hpp"
#include "io/output_claim.hpp"

namespace kindling::app {
namespace {

using Mode = JobRequest::Mode;
namespace fs = std::filesystem;

bool same_file(const std::string& first, const std::string& second) {
  std::error_code ignored;
  const auto whole = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  return !first.empty() && !second.empty() && !whole(first).empty() &&
         whole(first) == whole(second);
}

std::uint64_t choose_seed(const JobRequest& request, const detail::Team& team) {
  if (request.deck.seed) return *request.deck.seed;
  std::string seed;
  team.on_first([&] {
    std::optional<std::uint64_t> recorded;
    if (request.deck.io.resume) recorded = recorded_seed(request.output);
    if (request.deck.io.resume && !recorded)
      recorded = recorded_seed(detail::partial_path(request.output));
    seed = concat(recorded ? *recorded : Generator().seed());
  });
  return std::stoull(team.broadcast(seed));
}

void check_paths(const JobRequest& request, const Recipes& recipes) {
  std::vector<std::string> precious = recipes.input_files;
  precious.push_back(request.deck_file);
  for (const std::string& input : precious) {
    if (same_file(request.output, input))
      fail(request.output, "is an input of this job, so it cannot be its output");
  }
  if (request.mode == Mode::write) {
    precious.insert(precious.end(), {request.output, detail::partial_path(request.output),
                                     detail::journal_path(request.output)});
  }
  if (request.xdmf) require_safe_to_write("--xdmf", *request.xdmf, precious);
  precious.push_back(request.xdmf.value_or(""));
  if (request.report) require_safe_to_write("--report", *request.report, precious);
}

void print_tensors(const JobRequest& request, const Recipes& recipes, std::uint64_t seed) {
  if (!request.deck.seed) std::cerr << "seed " << seed << '\n';
  for (std::size_t t = 0; t < recipes.items.size(); ++t) {
    const auto& made = std::get<Recipe>(recipes.items[t].content);
    const bool requires_grad = request.deck.tensors[t].requires_grad;
    const bool is_meta = request.deck.io.device == Device(DeviceType::meta);
    std::cout << (is_meta ? to_string(made.materialize(
                                {.device = "meta", .requires_grad = requires_grad}))
                          : detail::print_recipe(made, requires_grad))
              << '\n';
  }
}

hdf5::WriteReport execute(const JobRequest& request, const Recipes& recipes,
                          const detail::Team& team) {
  Progress progress(team.is_first() && !request.quiet);
  hdf5::WriteOptions options = request.deck.io;
  options.deck = recipes.canonical_deck;
  options.should_stop = [&] {
    return stop_was_signalled() ||
           (request.time_limit && seconds_since_start() >= *request.time_limit);
  };
  options.progress = [&](std::int64_t done, std::int64_t total) { progress.show(done, total); };
  stop_in_order_on_termination();
  if (request.mode == Mode::discard)
    return detail::generate_only(recipes.items, team, options, request.as_rank);
  return hdf5::write(request.output, recipes.items, team.comm(), options);
}

}  // namespace

void require_safe_to_write(const std::string& what, const std::string& path,
                           const std::vector<std::string>& precious) {
  for (const std::string& other : precious) {
    if (same_file(path, other))
      fail(what, in_quotes(path), " would overwrite a file that this command reads or writes");
  }
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) fail(what, in_quotes(path), " is a folder");
  char signature[4] = {};
  if (fs::is_regular_file(path, ignored) && std::ifstream(path).read(signature, 4) &&
      std::memcmp(signature, "\x89HDF", 4) == 0) {
    fail(what, in_quotes(path), " is an HDF5 file, which would be lost");
  }
  const fs::path needed =
      fs::exists(path, ignored) ? fs::path(path) : fs::absolute(path, ignored).parent_path();
  if (access(needed.c_str(), W_OK) != 0)
    fail<SystemError>(what, "cannot write ", path, ": ", std::strerror(errno));
}

ExitStatus run_job(const Command& command, Process& process) {
  const detail::Team& team = process.team();
  JobRequest request = read_request(command, team);
  if (!request.deck.io.device) request.deck.io.device = available_devices().back();
  const std::uint64_t seed = choose_seed(request, team);
  Recipes recipes;
  team.agree([&] { recipes = make_recipes(request.deck, seed); });
  const JobView job{request, recipes.items, seed, process};
  if (request.dry_run) {
    const std::string text = dry_run_text(job);
    if (team.is_first()) std::cout << text;
    return ExitStatus::done;
  }
  team.on_first([&] { check_paths(request, recipes); });
  process.start_kokkos();
  if (request.mode == Mode::print) {
    team.on_first([&] { print_tensors(request, recipes, seed); });
    return ExitStatus::done;
  }

  const hdf5::WriteReport report = execute(request, recipes, team);
  const bool stopped = report.outcome == hdf5::WriteReport::Outcome::stopped;
  const std::int64_t resident = team.reduced(peak_resident_bytes(), MPI_MAX);
  team.on_first([&] {
    if (!request.quiet) std::cout << summary_text(job, report) << std::flush;
    if (request.xdmf && !stopped)
      detail::write_text_file(*request.xdmf, xdmf_text(request.output, recipes.items));
    if (request.report)
      detail::write_text_file(*request.report, report_json(job, report, resident));
    if (stopped)
      std::cerr << "kindling: stopped on request"
                << (request.mode == Mode::write
                        ? "; run the same command with --resume to continue\n"
                        : "\n");
  });
  return stopped ? ExitStatus::stopped : ExitStatus::done;
}

}  // namespace kindling::app

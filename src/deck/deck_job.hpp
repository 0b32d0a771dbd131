// A requested job from its seed to its end: its runs, and the verdict on their digests.

#pragma once

#include <functional>

#include "deck/job_request.hpp"
#include "deck/recipes.hpp"
#include "hdf5/write_file.hpp"
#include "inspect/timings.hpp"

namespace kindling::detail {

class DeckJob {
 public:
  /// Settles the seed and makes the recipes, which needs no Kokkos. Collective.
  DeckJob(JobRequest request, const Team& team);

  const JobRequest& request() const { return request_; }
  const Team& team() const { return team_; }
  Place place() const { return request_.as_rank.value_or(place_in(team_)); }
  Device device() const { return request_.deck.io.device.value(); }
  std::uint64_t seed() const { return seed_; }
  /// One recipe for each of the deck's tensors.
  const std::vector<hdf5::Item>& items() const { return recipes_.items; }

  /// Whether it continues a job of release 1.1.0 whose recipes would now be others, or be refused.
  bool has_earlier_rules() const { return recipes_.from_file; }

  /// Refuses an output, report or sidecar that would destroy one of the job's other files.
  void check_paths(const Terms& terms) const;
  /// The tensors as PyTorch prints them.
  std::string printed() const;
  /// Writes or discards. The callbacks are those of WriteOptions. Collective.
  WrittenFile run(const Terms& terms, const Acceptance& accepts, std::function<bool()> should_stop,
                  std::function<void(std::int64_t, std::int64_t)> progress) const;

 private:
  JobRequest request_;
  const Team& team_;
  std::uint64_t seed_;
  Recipes recipes_;
};

struct Judgement {
  enum class Result : std::uint8_t { passed, failed, unchecked };
  Result result;
  /// The line that ends the job's output.
  std::string line;
  /// The first few that differ, each as a message.
  std::vector<std::string> mismatches{};
  /// How many tensors it speaks for.
  std::size_t tensors = 0;
};

/// Of a complete job, from its tensors' names and digests, as docs/format.md specifies.
std::uint64_t job_digest(const DeckJob& job, const WriteReport& report);

/// Nothing if no digest is stated.
std::optional<Judgement> judge(const DeckJob& job, const WriteReport& report);

struct JobRuns {
  Timings timings;
  /// Of the last run, on the first rank.
  std::optional<Judgement> judgement{};
  bool has_failed = false;
  /// As WrittenFile has them, of the last run.
  WriteOptions used{};
  std::optional<std::string> set_aside{};
};

/// Ends early with a run that stops or fails, or when asked to stop between two. Each run but the
/// first removes the last one's file. The rest is as for DeckJob::run.
JobRuns run_repeatedly(const DeckJob& job, const Terms& terms,
                       const std::function<bool()>& should_stop,
                       const std::function<void(std::int64_t, std::int64_t)>& progress);

}  // namespace kindling::detail

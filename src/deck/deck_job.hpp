// A requested job, from its seed to its end.

#pragma once

#include <functional>

#include "deck/job_request.hpp"
#include "deck/recipes.hpp"
#include "hdf5/write_file.hpp"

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

}  // namespace kindling::detail

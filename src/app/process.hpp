#pragma once

// What the program sets up once: MPI, signals, and Kokkos with this rank's share of the node.

#include <kindling/core/runtime.hpp>
#include <optional>
#include <string>
#include <vector>

#include "distributed/team.hpp"

namespace kindling::app {

/// Before MPI_Init.
void prepare_process();

/// From now on SIGTERM and SIGINT ask for an orderly stop, as SIGUSR1 does from the start.
void stop_in_order_on_termination();
bool stop_was_signalled();
double seconds_since_start();

/// Removes the "--kokkos-*" arguments, and returns them. Kokkos would abort on a bad one; this
/// throws.
std::vector<std::string> take_kokkos_arguments(std::vector<std::string>& arguments);

class Process {
 public:
  Process(const detail::Team& team, std::vector<std::string> kokkos_arguments);

  const detail::Team& team() const { return team_; }
  /// What Kokkos has been, or would be, started with.
  int threads() const { return threads_; }
  bool can_start_kokkos() const;
  /// Collective. Left to the commands that make values, so that the others need no GPU.
  void start_kokkos();

 private:
  const detail::Team& team_;
  std::vector<std::string> arguments_;
  int threads_ = 1;
  int node_rank_ = 0;
  std::optional<ScopeGuard> guard_;
};

}  // namespace kindling::app

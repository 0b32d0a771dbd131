// One rank's Kokkos, started when a command needs it.

#pragma once

#include <kindling/core/runtime.hpp>
#include <optional>
#include <string>
#include <vector>

#include "distributed/team.hpp"

namespace kindling::app {

class Process {
 public:
  Process(const detail::Team& team, std::vector<std::string> kokkos_arguments);

  const detail::Team& team() const { return team_; }
  /// What Kokkos has been, or would be, started with.
  int threads() const { return threads_; }
  bool can_start_kokkos() const;
  enum class Need : std::uint8_t { host_only, kokkos };
  /// Collective. Left to the commands that make values, so that the others need no GPU.
  void start_kokkos(Need need = Need::kokkos);

 private:
  const detail::Team& team_;
  std::vector<std::string> arguments_;
  int threads_ = 1;
  int node_rank_ = 0;
  std::optional<ScopeGuard> guard_;
};

}  // namespace kindling::app

// One rank's Kokkos and MPI, each started when a command needs it.

#pragma once

#include <kindling/backend/runtime.hpp>
#include <optional>
#include <string>
#include <vector>

#include "analysis/circumstances.hpp"
#include "app/mpi_session.hpp"

namespace kindling::app {

class Process {
 public:
  Process(const Launch& launch, MpiSession& mpi, std::vector<std::string> command_line,
          std::vector<std::string> kokkos_arguments);

  const detail::Team& team() const { return team_; }
  /// A process by itself needs MPI only for the hints of MPI-IO.
  void start_mpi_io() { mpi_.start(launch_, MpiSession::Use::files); }
  /// What Kokkos has been, or would be, started with.
  int threads() const { return threads_; }
  /// Collective.
  detail::Circumstances circumstances() const;
  bool can_start_kokkos() const;
  enum class Need : std::uint8_t { host_only, kokkos };
  /// Collective. Left to the commands that make values, so that the others need no GPU.
  void start_kokkos(Need need = Need::kokkos);

 private:
  const Launch& launch_;
  MpiSession& mpi_;
  const detail::Team& team_;
  std::vector<std::string> command_line_;
  std::vector<std::string> arguments_;
  int threads_ = 1;
  int node_rank_ = 0;
  std::optional<ScopeGuard> guard_;
};

}  // namespace kindling::app

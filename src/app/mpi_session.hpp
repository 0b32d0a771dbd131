// MPI, from when a command turns out to need it until the program ends.

#pragma once

#include "app/launch.hpp"
#include "distributed/team.hpp"

namespace kindling::app {

class MpiSession {
 public:
  MpiSession() = default;
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

  /// All ranks once MPI has started, and until then this process alone.
  const detail::Team& team() const { return team_; }

  /// Starts MPI, unless it has been started or the launch forbids it.
  enum class Use : std::uint8_t { messages, files };
  void start(const Launch& launch, Use use);

  /// Ends every rank, of which all or only this one know of the failure. Neither runs HDF5's
  /// clean-up, which may crash or hang after a failed write.
  [[noreturn]] void fail_together(int status) const;
  [[noreturn]] void fail_alone(int status) const;

 private:
  detail::Team team_{MPI_COMM_NULL};
  bool has_tools_ = false;
};

}  // namespace kindling::app

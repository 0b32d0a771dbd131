// Recognising the launcher that started this process, and starting and ending MPI.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/system.hpp"
#include "distributed/communicator.hpp"

namespace kindling::app {

using detail::environment;

bool has_variable_starting(std::string_view prefix);

class Launch {
 public:
  /// Throws Error for a KINDLING_MPI that is neither on nor off.
  Launch();

  /// Whether a command may be shared among ranks, or must be.
  enum class Sharing : std::uint8_t { optional, needed };
  bool calls_for_mpi(Sharing sharing) const;
  bool forbids_mpi() const { return choice_ == false; }

  /// Whether the launcher is MPICH's own, or one derived from it.
  static bool is_hydra();

  /// A warning to print before starting an MPI that is likely to abort.
  std::optional<std::string> warning() const;
  /// Throws if the launcher started several tasks, and MPI has not joined them.
  void require_joined(int ranks) const;

 private:
  std::optional<bool> choice_;
  /// Whether a launcher offers MPI a way to find the other tasks.
  bool is_wired_;
  /// The number of tasks, if the launcher reports it.
  std::optional<int> tasks_;
};

class MpiSession {
 public:
  MpiSession() = default;
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
  ~MpiSession();

  /// All ranks once MPI has started, and until then this process alone.
  const detail::Communicator& communicator() const { return communicator_; }

  /// Starts MPI, unless it has been started or the launch forbids it.
  enum class Use : std::uint8_t { messages, files };
  void start(const Launch& launch, Use use);

  /// These end every rank, after a failure that all ranks or only this one know of. Neither runs
  /// HDF5's clean-up, which may crash or hang after a failed write.
  [[noreturn]] void fail_together(int status) const;
  [[noreturn]] void fail_alone(int status) const;
  /// Only once MPI has started.
  [[noreturn]] static void abort(int status);

 private:
  detail::Communicator communicator_{MPI_COMM_NULL};
  bool has_tools_ = false;
};

}  // namespace kindling::app

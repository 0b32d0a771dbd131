// How this process was started, as far as its environment tells before MPI has.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kindling::app {

class Launch {
 public:
  /// Throws Error for a KINDLING_MPI that is neither on nor off.
  Launch();

  /// Whether to start MPI for a command that ranks may share, or must.
  enum class Sharing : std::uint8_t { optional, needed };
  bool calls_for_mpi(Sharing sharing) const;
  bool forbids_mpi() const { return choice_ == false; }

  /// Whether the launcher is MPICH's own, or one derived from it.
  static bool is_hydra();

  /// Something to say before starting an MPI that is likely to abort.
  std::optional<std::string> warning() const;
  /// Throws if the launcher started several tasks, and MPI has not joined them.
  void require_joined(int ranks) const;

 private:
  std::optional<bool> choice_;
  /// Whether a launcher offers MPI a way to find the other tasks.
  bool is_wired_;
  /// Where the launcher says.
  std::optional<int> tasks_;
};

}  // namespace kindling::app

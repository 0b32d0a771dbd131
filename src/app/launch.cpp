// Recognises launchers by the variables that they set.

#include "app/launch.hpp"

#include <mpi.h>

#include <unistd.h>
#include <algorithm>
#include <climits>
#include <fstream>

#include "app/environment.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "deck/typed_values.hpp"

namespace kindling::app {
namespace {

using detail::concat;

constexpr const char* farm_advice =
    "If each task is meant to be a job of its own, set KINDLING_MPI=off";

/// What a launcher gives its tasks, as opposed to settings that a user may have exported.
struct Launcher {
  const char* rank;
  /// The number of tasks, or at least of those on this node.
  const char* tasks = "";
};

/// Those that may run inside another launcher's task come first.
constexpr Launcher launchers[] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                  {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                  {"MPIRUN_RANK", "MPIRUN_NPROCS"},
                                  {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
                                  {"JSM_NAMESPACE_RANK", "JSM_NAMESPACE_SIZE"},
                                  {"PALS_RANKID", "PALS_LOCAL_SIZE"},
                                  {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
                                  {"ALPS_APP_PE"},
                                  {"MP_CHILD", "MP_PROCS"},
                                  {"MPI_DRANK"}};
/// Slurm's plug-ins set these too.
constexpr Launcher process_managers[] = {{"PMI_RANK", "PMI_SIZE"}, {"PMIX_RANK"}};
constexpr std::string_view other_wiring[] = {
    "PMI_FD=", "PMI_PORT=", "PMI_CONTROL_PORT=", "ALPS_APP_", "MPI_ENVIRONMENT="};

std::optional<int> count_in(const char* name) {
  const auto count = detail::parse_number<int>(environment(name));
  return count >= 0 ? count : std::nullopt;
}

bool is_set(const Launcher& launcher) { return !environment(launcher.rank).empty(); }

bool has_wiring() {
  return std::ranges::any_of(launchers, is_set) || std::ranges::any_of(process_managers, is_set) ||
         std::ranges::any_of(other_wiring, has_variable_starting);
}

/// A batch script and the shell of salloc have a step too, which is negative or beyond any int.
std::optional<int> tasks_of_slurm_step() {
  const bool is_step = count_in("SLURM_STEP_ID") || count_in("SLURM_STEPID");
  if (!is_step && !(environment("SLURM_STEP_ID") + environment("SLURM_STEPID")).empty())
    return std::nullopt;
  if (const auto tasks = count_in("SLURM_STEP_NUM_TASKS")) return tasks;
  return is_step ? count_in("SLURM_NTASKS") : std::nullopt;
}

/// With `srun -n 4 --pty bash`, only the first task has a shell. A step that is started from that
/// shell inherits its variables, but its tasks are no jobs of a terminal.
bool is_typed_into_shell_of_step() {
  if (environment("SLURM_PTY_PORT").empty() || count_in("SLURM_PROCID") != 0 ||
      count_in("SLURM_TASK_PID") == getpid() || std::ranges::any_of(launchers, is_set))
    return false;
  return !has_wiring() || (getpgrp() != getsid(0) && std::ifstream("/dev/tty").is_open());
}

/// The most tasks that the variables tell of. They may be inherited, so that none can be trusted to
/// say that this task is alone while another says that it is not.
std::optional<int> launched_tasks() {
  if (is_typed_into_shell_of_step()) return 1;
  std::optional<int> tasks;
  const auto take = [&](const Launcher& launcher) {
    tasks = std::max(tasks, count_in(launcher.tasks));
    if (const auto rank = count_in(launcher.rank); rank > 0)
      tasks = std::max(tasks.value_or(0), std::min(*rank, INT_MAX - 1) + 1);
  };
  const auto* innermost = std::ranges::find_if(launchers, is_set);
  if (innermost != std::end(launchers)) take(*innermost);
  if (innermost == std::begin(launchers)) return tasks;  // Open MPI's, which sets no PMI variable
  std::ranges::for_each(process_managers, take);
  // Another launcher may itself be a task of a step.
  const bool is_of_slurm = innermost == std::end(launchers) &&
                           (!has_wiring() || environment("PMIX_NAMESPACE").starts_with("slurm"));
  return is_of_slurm ? std::max(tasks, tasks_of_slurm_step()) : tasks;
}

/// A count of 1 may be for one node only, or another launcher's.
bool is_surely_alone(std::optional<int> tasks) {
  if (tasks != 1) return false;
  const bool has_whole_count = count_in("OMPI_COMM_WORLD_SIZE") || Launch::is_hydra();
  const bool has_other_launcher = std::ranges::any_of(launchers, is_set) ||
                                  (count_in("PMIX_RANK") && tasks_of_slurm_step() != 1);
  return has_whole_count || !has_other_launcher || is_typed_into_shell_of_step();
}

}  // namespace

Launch::Launch() : is_wired_(has_wiring()), tasks_(launched_tasks()) {
  if (const std::string choice = environment("KINDLING_MPI"); !choice.empty())
    choice_ = detail::located("KINDLING_MPI", [&] { return detail::parse_bool(choice); });
}

bool Launch::calls_for_mpi(Sharing sharing) const {
  if (choice_) return *choice_;
  if (is_surely_alone(tasks_)) return false;
  // Some MPIs find the tasks of a step by asking Slurm, and the others abort or stay apart.
  return is_wired_ || (tasks_ && sharing == Sharing::needed);
}

bool Launch::is_hydra() { return !environment("MPI_LOCALRANKID").empty(); }

std::optional<std::string> Launch::warning() const {
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
  if (!is_wired_ && tasks_ && environment("SLURM_PROCID") == "0")
    return concat("srun has no MPI plug-in here; if MPI fails to start, use srun --mpi=pmix. ",
                  farm_advice);
#endif
  return std::nullopt;
}

void Launch::require_joined(int ranks) const {
  if (ranks > 1 || tasks_.value_or(1) <= 1) return;
  throw Error(concat(
      "at least ", tasks_.value_or(1), " tasks were started, but MPI has left each by itself; ",
      environment("SLURM_PROCID").empty()
          ? "use the mpirun of the MPI that 'kindling info' names. "
          : "name the plug-in of this MPI, as in srun --mpi=pmix (srun --mpi=list shows them). ",
      farm_advice));
}

}  // namespace kindling::app

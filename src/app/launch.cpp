// Recognises launchers by the variables that they set.

#include "app/launch.hpp"

#include <mpi.h>

#include <algorithm>

#include "app/environment.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"
#include "deck/typed_values.hpp"

namespace kindling::app {
namespace {

using detail::concat;

constexpr const char* farm_advice =
    "If each task is meant to be a job of its own, set KINDLING_MPI=off";

/// What launchers give their tasks, as opposed to settings that a user may have exported.
constexpr std::string_view wiring_variables[] = {"PMIX_RANK=",
                                                 "PMI_RANK=",
                                                 "PMI_FD=",
                                                 "PMI_PORT=",
                                                 "PMI_CONTROL_PORT=",
                                                 "ALPS_APP_",
                                                 "PALS_RANKID=",
                                                 "FLUX_TASK_RANK=",
                                                 "MP_CHILD=",
                                                 "MPI_DRANK=",
                                                 "MPIRUN_RANK=",
                                                 "JSM_NAMESPACE_RANK=",
                                                 "OMPI_COMM_WORLD_RANK=",
                                                 "MV2_COMM_WORLD_RANK=",
                                                 "MPI_ENVIRONMENT=",
                                                 "MPI_LOCALRANKID="};

std::optional<int> count_in(const char* name) {
  return detail::parse_number<int>(environment(name));
}

/// A batch script has Slurm's variables too, and an interactive shell a step beyond any int.
std::optional<int> tasks_of_slurm_step() {
  const bool is_step = count_in("SLURM_STEP_ID") || count_in("SLURM_STEPID");
  if (!is_step && !environment("SLURM_STEP_ID").empty()) return std::nullopt;
  if (const auto tasks = count_in("SLURM_STEP_NUM_TASKS")) return tasks;
  return is_step ? count_in("SLURM_NTASKS") : std::nullopt;
}

std::optional<int> launched_tasks(bool is_wired) {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (const auto tasks = count_in(name)) return tasks;
  }
  // Another launcher may itself be a task of a step.
  const bool is_of_slurm = !is_wired || environment("PMIX_NAMESPACE").starts_with("slurm");
  return is_of_slurm ? tasks_of_slurm_step() : std::nullopt;
}

}  // namespace

Launch::Launch()
    : is_wired_(std::ranges::any_of(wiring_variables, has_variable_starting)),
      tasks_(launched_tasks(is_wired_)) {
  if (const std::string choice = environment("KINDLING_MPI"); !choice.empty())
    choice_ = detail::located("KINDLING_MPI", [&] { return detail::parse_bool(choice); });
}

bool Launch::calls_for_mpi(Sharing sharing) const {
  if (choice_) return *choice_;
  if (tasks_ == 1) return false;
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
  if (ranks > 1 || tasks_.value_or(1) == 1) return;
  throw Error(concat(
      tasks_.value_or(1), " tasks were started, but MPI has left each by itself; ",
      environment("SLURM_PROCID").empty()
          ? "use the mpirun of the MPI that 'kindling info' names. "
          : "name the plug-in of this MPI, as in srun --mpi=pmix (srun --mpi=list shows them). ",
      farm_advice));
}

}  // namespace kindling::app

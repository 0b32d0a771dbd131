// Recognises launchers by their environment variables, and starts and ends MPI.

#include "app/mpi_session.hpp"

#include <mpi.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <climits>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "app/commands.hpp"
#include "core/error.hpp"
#include "core/text.hpp"
#include "deck/value.hpp"
#include "hdf5/mpi_io.hpp"

namespace kindling::app {

bool has_variable_starting(std::string_view prefix) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (std::string_view(*entry).starts_with(prefix)) return true;
  }
  return false;
}

namespace {

using detail::concat;

constexpr const char* farm_advice =
    "If each task is meant to be a job of its own, set KINDLING_MPI=off";

/// The environment variables that a launcher sets for its tasks. A user would not export these.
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

/// A batch script and the shell of salloc also have a step number, but it is negative or too large
/// for an int.
std::optional<int> tasks_of_slurm_step() {
  const bool is_step = count_in("SLURM_STEP_ID") || count_in("SLURM_STEPID");
  if (!is_step && !(environment("SLURM_STEP_ID") + environment("SLURM_STEPID")).empty())
    return std::nullopt;
  if (const auto tasks = count_in("SLURM_STEP_NUM_TASKS")) return tasks;
  return is_step ? count_in("SLURM_NTASKS") : std::nullopt;
}

/// Detects `srun -n 4 --pty bash`, where only the first task runs a shell. A step started from that
/// shell inherits its variables, but its tasks are not attached to a terminal.
bool is_typed_into_shell_of_step() {
  if (environment("SLURM_PTY_PORT").empty() || count_in("SLURM_PROCID") != 0 ||
      count_in("SLURM_TASK_PID") == getpid() || std::ranges::any_of(launchers, is_set))
    return false;
  return !has_wiring() || (getpgrp() != getsid(0) && std::ifstream("/dev/tty").is_open());
}

/// Gives the largest number of tasks that any variable reports. Variables may be inherited, so a
/// count of 1 is not believed while another variable says more.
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
  // Some MPI libraries ask Slurm for the tasks of a step. The others abort, or start each task
  // alone.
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

namespace {

#ifdef OPEN_MPI
/// Sets an Open MPI parameter, unless the site or the user has. MPI's tool interface is asked,
/// because an environment variable of ours would override their configuration files.
void set_unless_configured(const char* name, const char* value) {
  int index = 0;
  int length = 0;
  MPI_T_cvar_handle setting = MPI_T_CVAR_HANDLE_NULL;
  if (detail::open_mpi_parameter(name) != "" || MPI_T_cvar_get_index(name, &index) != MPI_SUCCESS ||
      MPI_T_cvar_handle_alloc(index, nullptr, &setting, &length) != MPI_SUCCESS)
    return;
  MPI_T_cvar_write(setting, value);
  MPI_T_cvar_handle_free(&setting);
}

/// Returns whether it has started the tool interface.
bool choose_file_components() {
  int provided = 0;
  if (MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS) return false;
  // Left to itself, Open MPI does not aggregate the collective writes of two ranks.
  // The vulcan of its version 6 crashes in some collective reads.
  set_unless_configured("fcoll", OMPI_MAJOR_VERSION >= 6 ? "dynamic_gen2" : "vulcan");
  // Kindling uses no shared file pointer. These make files for each rank beside the output, which
  // a kill leaves behind. One component must remain, and `sm` stands aside on several nodes.
  set_unless_configured("sharedfp", "^lockedfile,individual");
  return true;
}
#else
bool choose_file_components() { return false; }
#endif

/// Waits up to a second for the launcher to read our error message, which it may drop on an abort.
void let_launcher_read_errors() {
  for (int tries = 0; tries < 1000; ++tries) {
    int unread = 0;
    if (ioctl(STDERR_FILENO, FIONREAD, &unread) != 0 || unread == 0) return;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

}  // namespace

MpiSession::~MpiSession() {
  if (has_tools_) MPI_T_finalize();
  if (communicator_.uses_mpi()) MPI_Finalize();
}

void MpiSession::start(const Launch& launch, Use use) {
  if (communicator_.uses_mpi() || launch.forbids_mpi()) return;
  if (const auto warning = launch.warning()) tell("note: " + *warning);
  has_tools_ = use == Use::files && choose_file_components();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  communicator_ = detail::Communicator(MPI_COMM_WORLD);
}

void MpiSession::fail_together(int status) const {
  if (!communicator_.uses_mpi()) _exit(status);
  MPI_Barrier(communicator_.comm());
  // When one rank leaves without MPI_Finalize, Hydra kills the rest and may report that instead.
  // So the rank that has told the cause aborts, while the others wait.
  if (Launch::is_hydra()) {
    if (communicator_.is_root()) fail_alone(status);
    MPI_Barrier(communicator_.comm());
  }
  // Open MPI 6 aborts a rank, with a status of its own, if a peer's socket closes while that rank
  // is still in the barrier.
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  _exit(status);
}

void MpiSession::fail_alone(int status) const {
  if (communicator_.uses_mpi()) abort(status);
  _exit(status);
}

void MpiSession::abort(int status) {
  let_launcher_read_errors();
  MPI_Abort(MPI_COMM_WORLD, status);
  _exit(status);
}

}  // namespace kindling::app

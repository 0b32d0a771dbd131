// Starts and ends MPI, and gives Open MPI defaults for what nobody else has set.

#include "app/mpi_session.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <thread>
#include <vector>

#include "app/commands.hpp"

namespace kindling::app {
namespace {

#ifdef OPEN_MPI
/// MPI's tool interface sees the site's and the user's files, which a variable of ours would
/// outrank.
void set_unless_configured(const char* name, const char* value) {
  int index = 0;
  int length = 0;
  MPI_T_cvar_handle setting = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_cvar_get_index(name, &index) != MPI_SUCCESS ||
      MPI_T_cvar_handle_alloc(index, nullptr, &setting, &length) != MPI_SUCCESS)
    return;
  // Open MPI copies a text of any length, whatever length it has announced.
  std::vector<char> text(length + (1 << 20));
  if (MPI_T_cvar_read(setting, text.data()) == MPI_SUCCESS && text[0] == '\0')
    MPI_T_cvar_write(setting, value);
  MPI_T_cvar_handle_free(&setting);
}

/// Returns whether it has started the tool interface.
bool choose_file_components() {
  int provided = 0;
  if (MPI_T_init_thread(MPI_THREAD_FUNNELED, &provided) != MPI_SUCCESS) return false;
  // The other collective writers lose data silently when the disk fills.
  set_unless_configured("fcoll", "individual");
  // Kindling uses no shared file pointer. These make files for each rank beside the output, which
  // a kill leaves behind. One component must remain, and `sm` stands aside on several nodes.
  set_unless_configured("sharedfp", "^lockedfile,individual");
  return true;
}
#else
bool choose_file_components() { return false; }
#endif

/// A launcher that hears of an abort may drop what is still in the pipe. Waits a second at most.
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
  if (team_.uses_mpi()) MPI_Finalize();
}

void MpiSession::start(const Launch& launch, Use use) {
  if (team_.uses_mpi() || launch.forbids_mpi()) return;
  if (const auto warning = launch.warning()) tell("note: " + *warning);
  has_tools_ = use == Use::files && choose_file_components();
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  team_ = detail::Team(MPI_COMM_WORLD);
}

void MpiSession::fail_together(int status) const {
  if (!team_.uses_mpi()) _exit(status);
  MPI_Barrier(team_.comm());
  // When one rank leaves without MPI_Finalize, Hydra kills the rest and may report that instead.
  // So the rank that has told the cause aborts, while the others wait.
  if (Launch::is_hydra()) {
    if (team_.is_first()) fail_alone(status);
    MPI_Barrier(team_.comm());
  }
  _exit(status);
}

void MpiSession::fail_alone(int status) const {
  if (team_.uses_mpi()) {
    let_launcher_read_errors();
    MPI_Abort(team_.comm(), status);
  }
  _exit(status);
}

}  // namespace kindling::app

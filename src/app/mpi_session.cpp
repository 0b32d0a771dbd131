// Starts and ends MPI, and gives Open MPI defaults for what nobody else has set.

#include "app/mpi_session.hpp"

#include <unistd.h>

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
  if (team_.uses_mpi()) MPI_Barrier(team_.comm());
  _exit(status);
}

void MpiSession::fail_alone(int status) const {
  if (team_.uses_mpi()) MPI_Abort(team_.comm(), status);
  _exit(status);
}

}  // namespace kindling::app

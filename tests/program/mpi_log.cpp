// Preloaded into the program, to append what it asks of MPI to the file that MPI_LOG names:
//   init
//   open new|old KEY=VALUE...    of a file on disk, with its hints and Open MPI's components
//   collective PID              for each collective call, if MPI_LOG_ALL is set
// With MPI_CREATES_FIRST set, a new file exists before it is opened, as under OMPIO on Lustre.

#include <mpi.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace {

void append(const std::string& line) {
  std::ofstream(std::getenv("MPI_LOG"), std::ios::app) << line + '\n';
}

void note_collective() {
  if (std::getenv("MPI_LOG_ALL") != nullptr) append("collective " + std::to_string(getpid()));
}

std::string hints_in(MPI_Info info) {
  int count = 0;
  if (info != MPI_INFO_NULL) MPI_Info_get_nkeys(info, &count);
  std::string hints;
  for (int i = 0; i < count; ++i) {
    char key[MPI_MAX_INFO_KEY + 1];
    char value[MPI_MAX_INFO_VAL + 1];
    int found = 0;
    MPI_Info_get_nthkey(info, i, key);
#if MPI_VERSION >= 4
    int room = sizeof value;
    MPI_Info_get_string(info, key, &room, value, &found);
#else
    MPI_Info_get(info, key, MPI_MAX_INFO_VAL, value, &found);
#endif
    hints += std::string(" ") + key + '=' + value;
  }
  return hints;
}

std::string component(const std::string& name) {
  int index = 0;
  int length = 0;
  MPI_T_cvar_handle handle = MPI_T_CVAR_HANDLE_NULL;
  if (MPI_T_cvar_get_index(name.c_str(), &index) != MPI_SUCCESS) return "";
  MPI_T_cvar_handle_alloc(index, nullptr, &handle, &length);
  std::vector<char> value(length + 1);
  MPI_T_cvar_read(handle, value.data());
  MPI_T_cvar_handle_free(&handle);
  return ' ' + name + '=' + value.data();
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): they differ between MPIs
int MPI_Init_thread(int* count, char*** arguments, int required, int* provided) {
  append("init");
  return PMPI_Init_thread(count, arguments, required, provided);
}

int MPI_File_open(MPI_Comm comm, const char* path, int mode, MPI_Info info, MPI_File* file) {
  std::error_code ignored;
  if (std::filesystem::read_symlink(path, ignored).string().starts_with("/memfd:"))
    return PMPI_File_open(comm, path, mode, info, file);
  append((access(path, F_OK) == 0 ? "open old" : "open new") + hints_in(info) + component("pml") +
         component("fcoll") + component("sharedfp"));
  if ((mode & MPI_MODE_CREATE) != 0 && std::getenv("MPI_CREATES_FIRST") != nullptr)
    std::ofstream(path, std::ios::app).flush();
  return PMPI_File_open(comm, path, mode, info, file);
}

int MPI_Allreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                  MPI_Comm comm) {
  note_collective();
  return PMPI_Allreduce(in, out, count, type, op, comm);
}

int MPI_Iallreduce(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op,
                   MPI_Comm comm, MPI_Request* request) {
  note_collective();
  return PMPI_Iallreduce(in, out, count, type, op, comm, request);
}

int MPI_Scan(const void* in, void* out, int count, MPI_Datatype type, MPI_Op op, MPI_Comm comm) {
  note_collective();
  return PMPI_Scan(in, out, count, type, op, comm);
}

int MPI_Bcast(void* data, int count, MPI_Datatype type, int root, MPI_Comm comm) {
  note_collective();
  return PMPI_Bcast(data, count, type, root, comm);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

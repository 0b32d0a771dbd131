#include <unistd.h>

#include <iostream>

#include "app/commands.hpp"

namespace kindling::app {
namespace {

ExitStatus run_command(const detail::Team& world, std::vector<std::string> arguments) {
  std::vector<std::string> kokkos_arguments;
  Command command;
  world.agree([&] {
    kokkos_arguments = take_kokkos_arguments(arguments);
    command = parse_command_line(arguments);
  });
  world.require_same("command line", "the command", command.name);
  if (command.name.empty()) {
    if (world.is_first()) std::cout << command.message;
    return ExitStatus::done;
  }
  Process process(world, kokkos_arguments);
  if (command.name == "info") return run_info(process);
  if (command.name == "verify") return run_verify(command, process);
  if (command.name == "inspect") return run_inspect(command, process);
  return run_job(command, process);
}

void complain(const std::exception& error) {
  std::cerr << "kindling: " + printable(error.what()) + '\n';
}

ExitStatus run_and_report(std::vector<std::string> arguments) {
  const detail::Team world(MPI_COMM_WORLD);
  try {
    const ExitStatus status = run_command(world, std::move(arguments));
    world.on_first([] {
      if (!std::cout.flush()) throw SystemError("cannot write to standard output");
    });
    return status;
  } catch (const detail::Stranded& error) {
    complain(error);
  } catch (const SystemError& error) {
    if (world.is_first()) complain(error);
    // After a failed write, HDF5 may crash or hang in its clean-up, which MPI_Finalize would run.
    MPI_Barrier(MPI_COMM_WORLD);
    _exit(static_cast<int>(ExitStatus::failed));
  } catch (const Error& error) {
    if (world.is_first()) complain(error);
    return ExitStatus::bad_input;
  } catch (const std::exception& error) {
    complain(error);
  }
  // Only this rank knows of the failure.
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(ExitStatus::failed));
  return ExitStatus::failed;
}

}  // namespace
}  // namespace kindling::app

// NOLINTNEXTLINE(bugprone-exception-escape): run_and_report catches everything after MPI_Init
int main(int argc, char** argv) {
  kindling::app::prepare_process();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const auto status = kindling::app::run_and_report({argv + 1, argv + argc});
  MPI_Finalize();
  return static_cast<int>(status);
}

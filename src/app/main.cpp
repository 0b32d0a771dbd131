// Starts MPI, runs one command, and turns how it ended into an exit status.

#include <unistd.h>

#include <iostream>

#include "app/command_line.hpp"
#include "app/commands.hpp"
#include "app/environment.hpp"
#include "app/kokkos_arguments.hpp"
#include "app/signals.hpp"
#include "base/unicode.hpp"

namespace kindling::app {
namespace {

ExitStatus run_command(const detail::Team& world, std::vector<std::string> arguments) {
  std::vector<std::string> kokkos_arguments;
  std::variant<detail::Command, Answer> parsed;
  world.agree([&] {
    kokkos_arguments = take_kokkos_arguments(arguments);
    parsed = parse_command_line(arguments);
  });
  const auto* answer = std::get_if<Answer>(&parsed);
  world.require_same(
      "command line", "the command",
      answer != nullptr ? "--help or --version" : std::get<detail::Command>(parsed).name);
  if (answer != nullptr) {
    if (world.is_first()) std::cout << answer->text;
    return ExitStatus::done;
  }
  const auto& command = std::get<detail::Command>(parsed);
  Process process(world, kokkos_arguments);
  if (command.name == "info") return run_info(process);
  if (command.name == "verify") return run_verify(command, process);
  if (command.name == "inspect") return run_inspect(command, process);
  return run_job(command, process);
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
    tell(error.what());
  } catch (const SystemError& error) {
    if (world.is_first()) tell(error.what());
    // After a failed write, HDF5 may crash or hang in its clean-up, which MPI_Finalize would run.
    MPI_Barrier(MPI_COMM_WORLD);
    _exit(static_cast<int>(ExitStatus::failed));
  } catch (const Error& error) {
    if (world.is_first()) tell(error.what());
    return ExitStatus::bad_input;
  } catch (const std::exception& error) {
    tell(error.what());
  }
  // Only this rank knows of the failure.
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(ExitStatus::failed));
  return ExitStatus::failed;
}

}  // namespace

void tell(const std::string& text) { std::cerr << "kindling: " + detail::printable(text) + '\n'; }

}  // namespace kindling::app

// NOLINTNEXTLINE(bugprone-exception-escape): run_and_report catches everything after MPI_Init
int main(int argc, char** argv) {
  kindling::app::prepare_signals();
  kindling::app::prepare_open_mpi();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const auto status = kindling::app::run_and_report({argv + 1, argv + argc});
  MPI_Finalize();
  return static_cast<int>(status);
}

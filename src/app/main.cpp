// Runs one command, with MPI if it needs that, and turns how it ended into an exit status.

#include <iostream>

#include "app/command_line.hpp"
#include "app/commands.hpp"
#include "app/process.hpp"
#include "core/display.hpp"

namespace kindling::app {
namespace {

struct Invocation {
  std::vector<std::string> command_line;
  std::vector<std::string> kokkos_arguments;
  std::variant<detail::Command, Answer> parsed;
  /// An error in the command line is held back until MPI has started, so that only one rank prints
  /// it.
  std::exception_ptr mistake;

  explicit Invocation(std::vector<std::string> words) : command_line(std::move(words)) {
    try {
      std::vector<std::string> arguments(command_line.begin() + 1, command_line.end());
      kokkos_arguments = take_kokkos_arguments(arguments);
      parsed = parse_command_line(arguments);
    } catch (const Error&) {
      mistake = std::current_exception();
    }
  }

  const detail::Command* command() const {
    return mistake ? nullptr : std::get_if<detail::Command>(&parsed);
  }
  bool may_write() const {
    return command() != nullptr && (command()->name == "run" || command()->has("output"));
  }
  /// Whether the ranks must share the work. If each did all of it, the result or its timing would
  /// be wrong.
  bool divides_work() const {
    return may_write() ||
           (command() != nullptr && (command()->name == "verify" || command()->has("discard")));
  }
};

ExitStatus run_command(MpiSession& mpi, const Invocation& invocation) {
  const Launch launch;
  const bool divides_work = invocation.divides_work();
  if (launch.calls_for_mpi(divides_work ? Launch::Sharing::needed : Launch::Sharing::optional)) {
    mpi.start(launch, divides_work ? MpiSession::Use::files : MpiSession::Use::messages);
    if (divides_work) launch.require_joined(mpi.communicator().size());
  }
  const detail::Communicator& world = mpi.communicator();
  world.throw_on_all_if_any_fails([&] {
    if (invocation.mistake) std::rethrow_exception(invocation.mistake);
  });
  const detail::Command* command = invocation.command();
  world.require_same("command line", "the command",
                     command != nullptr ? command->name : "--help or --version");
  if (command == nullptr) {
    if (world.is_root()) std::cout << std::get<Answer>(invocation.parsed).text;
    return ExitStatus::done;
  }
  Process process(launch, mpi, invocation.command_line, invocation.kokkos_arguments);
  if (command->name == "info") return run_info(process);
  if (command->name == "verify") return run_verify(*command, process);
  if (command->name == "inspect") return run_inspect(*command, process);
  if (command->name == "xdmf") return run_xdmf(*command, process);
  return run_job(*command, process);
}

ExitStatus run_and_report(std::vector<std::string> arguments) {
  constexpr int failed = static_cast<int>(ExitStatus::failed);
  MpiSession mpi;
  try {
    const ExitStatus status = run_command(mpi, Invocation(std::move(arguments)));
    mpi.communicator().on_root([] {
      if (!std::cout.flush()) throw SystemError("cannot write to standard output");
    });
    return status;
  } catch (const detail::AbandonedCollective& error) {
    tell(error.what());
  } catch (const SystemError& error) {
    if (mpi.communicator().is_root()) tell(error.what());
    mpi.fail_together(failed);
  } catch (const Error& error) {
    if (mpi.communicator().is_root()) tell(error.what());
    return ExitStatus::bad_input;
  } catch (const std::exception& error) {
    tell(error.what());
  }
  mpi.fail_alone(failed);
}

}  // namespace

void tell(const std::string& text) { std::cerr << "kindling: " + detail::printable(text) + '\n'; }

}  // namespace kindling::app

// NOLINTNEXTLINE(bugprone-exception-escape): run_and_report catches everything
int main(int argc, char** argv) {
  kindling::app::prepare_signals();
  return static_cast<int>(kindling::app::run_and_report({argv, argv + argc}));
}

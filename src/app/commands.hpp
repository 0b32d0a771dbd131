// The program's commands. All are collective, and throw the same error on every rank.

#pragma once

#include "app/process.hpp"
#include "deck/flags.hpp"

namespace kindling::app {

enum class ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, stopped = 75 };

/// Runs `kindling run`, or the subcommand of any factory.
ExitStatus run_job(const detail::Command& command, Process& process);
ExitStatus run_verify(const detail::Command& command, Process& process);
ExitStatus run_inspect(const detail::Command& command, Process& process);
ExitStatus run_xdmf(const detail::Command& command, Process& process);
ExitStatus run_info(Process& process);

/// Writes the sidecar of an HDF5 file, tells what it leaves out, and returns its name.
std::string write_sidecar(const std::string& path, bool force);

/// Prints "kindling: TEXT" on standard error.
void tell(const std::string& text);

}  // namespace kindling::app

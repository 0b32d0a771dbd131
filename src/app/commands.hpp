#pragma once

#include "app/command_line.hpp"
#include "app/process.hpp"

namespace kindling::app {

enum class ExitStatus : std::uint8_t { done = 0, failed = 1, bad_input = 2, stopped = 75 };

// All are collective, and throw the same error on every rank.

/// `run`, and every factory.
ExitStatus run_job(const Command& command, Process& process);
ExitStatus run_verify(const Command& command, Process& process);
ExitStatus run_inspect(const Command& command, Process& process);
ExitStatus run_info(Process& process);

/// Refuses to write a report, plot or sidecar where it would fail, or destroy one of `precious`.
void require_safe_to_write(const std::string& what, const std::string& path,
                           const std::vector<std::string>& precious);

}  // namespace kindling::app

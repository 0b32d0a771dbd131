#pragma once

#include "app/command_line.hpp"
#include "app/deck.hpp"
#include "distributed/team.hpp"

namespace kindling::app {

/// A job as the command line and its deck ask for it, with all contradictions refused.
struct JobRequest {
  enum class Mode : std::uint8_t { print, discard, write };

  Deck deck;
  Mode mode = Mode::print;
  bool dry_run = false;
  bool quiet = false;
  std::string deck_file;
  std::string output;
  std::optional<std::string> report;
  std::optional<std::string> xdmf;
  std::optional<double> time_limit;
  /// {R, N}
  std::optional<std::pair<std::int64_t, std::int64_t>> as_rank;
};

/// Collective: the first rank reads the deck for all.
JobRequest read_request(const Command& command, const detail::Team& team);

}  // namespace kindling::app

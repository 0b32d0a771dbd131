// What a command asks a job to do.

#pragma once

#include "deck/deck.hpp"
#include "deck/flags.hpp"
#include "job/share.hpp"

namespace kindling::detail {

/// A job as the command line and its deck ask for it, with all contradictions refused.
struct JobRequest {
  enum class Mode : std::uint8_t { print, discard, write };

  Deck deck;
  /// The deck without the command line's changes. It is kept if the deck has digests that those
  /// changes may affect.
  std::optional<DeckTables> as_saved;
  std::int64_t repeats = 1;
  Mode mode = Mode::print;
  bool dry_run = false;
  bool quiet = false;
  std::optional<std::string> deck_file;
  /// It is set if the mode is `write`.
  std::optional<std::string> output;
  std::optional<std::string> report;
  std::optional<std::string> xdmf;
  std::optional<double> time_limit;
  std::optional<RankAndSize> as_rank;
};

/// Collective: the first rank reads the deck for all.
JobRequest read_request(const Command& command, const Communicator& communicator);

}  // namespace kindling::detail

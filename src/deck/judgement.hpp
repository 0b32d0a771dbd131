// Whether a job gave the digests that its deck states.

#pragma once

#include "deck/deck_job.hpp"

namespace kindling::detail {

struct Judgement {
  enum class Result : std::uint8_t { passed, failed, unchecked };
  Result result;
  /// The line that ends the job's output.
  std::string line;
  /// The first few that differ, each as a message.
  std::vector<std::string> mismatches{};
  /// How many tensors it speaks for.
  std::size_t tensors = 0;
};

/// Of a complete job, from its tensors' names and digests, as docs/format.md specifies.
std::uint64_t job_digest(const DeckJob& job, const WriteReport& report);

/// Nothing if no digest is stated.
std::optional<Judgement> judge(const DeckJob& job, const WriteReport& report);

}  // namespace kindling::detail

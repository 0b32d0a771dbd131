// The output that compares values with those in a file.

#pragma once

#include <vector>

#include "hdf5/outputs.hpp"
#include "hdf5/stored_digests.hpp"
#include "job/schedule.hpp"
#include "job/tally.hpp"

namespace kindling::detail {

class Comparison final : public Output {
 public:
  Comparison(hid_t file, const Contents& contents, Tally& tally)
      : contents_(contents),
        tally_(tally),
        datasets_(file, contents),
        first_differences_(contents.entries.size()) {}

  /// Slabs that suit the way the file is stored. A constant that is a fill value needs none, and is
  /// compared at once.
  Schedule schedule();
  void take(std::size_t entry, const Box& box, const std::byte* values) override;

  /// For each entry, the row-major position of the first element that differs. Collective.
  std::vector<std::optional<std::int64_t>> first_differences(const Team& team) const;

  /// Collective.
  const ReadFailures& failures(const Team& team) {
    failures_.share(team);
    return failures_;
  }

 private:
  ReadFailures failures_;
  const Contents& contents_;
  Tally& tally_;
  OpenDatasets datasets_;
  std::vector<std::byte> stored_;
  std::vector<std::optional<std::int64_t>> first_differences_;
};

}  // namespace kindling::detail

// The figure of merit of one or more runs, and the phases of the last.

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/utility.hpp"
#include "job/options.hpp"

namespace kindling::detail {

class Timings {
 public:
  /// What was done with the bytes that count.
  enum class Work : std::uint8_t { generated, written, written_and_synced, read };

  explicit Timings(Work work) : work_(work) {}

  void add(WriteReport run);
  std::int64_t runs() const { return std::ssize(rates_); }
  const WriteReport& last() const { return last_; }

  std::string phases_text() const;
  /// One line.
  std::string figure_of_merit_text() const;
  /// The keys figure_of_merit, job_seconds, phases and slowest_rank.
  Json json() const;

 private:
  const char* kind() const;

  Work work_;
  WriteReport last_;
  std::vector<double> rates_;
  std::vector<double> seconds_;
};

Json json_of(const hdf5::OverRanks& values);
/// Gives the report as the text of its file.
std::string report_text(const Json& report);

}  // namespace kindling::detail

// Sums up the rates of runs, as text and as JSON.

#include "inspect/timings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <numeric>

#include "core/display.hpp"

namespace kindling::detail {
namespace {

constexpr const char* work_names[] = {"generated", "written", "written and synced", "read"};

constexpr struct {
  const char* name;
  hdf5::Phase WriteReport::* phase;
} named_phases[] = {{"create", &WriteReport::create},     {"metadata", &WriteReport::metadata},
                    {"generate", &WriteReport::generate}, {"digest", &WriteReport::digest},
                    {"write", &WriteReport::write},       {"read", &WriteReport::read},
                    {"sync", &WriteReport::sync},         {"close", &WriteReport::close},
                    {"wait", &WriteReport::wait}};

struct Spread {
  double least;
  double mean;
  double greatest;
  /// The sample's standard deviation, which divides by one less than the count.
  double deviation;
};

Spread spread_of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  const auto [least, greatest] = std::ranges::minmax(values);
  const double mean = std::accumulate(values.begin(), values.end(), 0.0) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {least, std::clamp(mean, least, greatest), greatest,
          std::sqrt(squares / std::max(count - 1, 1.0))};
}

}  // namespace

void Timings::add(WriteReport run) {
  const std::int64_t bytes = work_ == Work::generated ? run.generated_bytes
                             : work_ == Work::read    ? run.read_bytes
                                                      : run.written_bytes;
  rates_.push_back(static_cast<double>(bytes) / run.seconds);
  seconds_.push_back(run.seconds);
  last_ = std::move(run);
}

const char* Timings::kind() const {
  if (work_ == Work::read && last_.generated_bytes > 0) return "read and regenerated";
  return work_names[static_cast<int>(work_)];
}

std::string Timings::phases_text() const {
  TableRows rows{{"phase", "seconds: min", "mean", "max", "  GiB/s a rank: min", "mean", "max"}};
  for (const auto& [name, phase] : named_phases) {
    const auto& [seconds, rate] = last_.*phase;
    auto& row = rows.emplace_back(1, name);
    for (const double each : {seconds.min, seconds.mean, seconds.max})
      row.push_back(fmt::format("{:.3f}", each));
    for (const double each : {rate.min, rate.mean, rate.max})
      row.push_back(rate.max == 0 ? "-" : fmt::format("{:.2f}", each / 0x1p30));
  }
  rows.push_back({"total", "", fmt::format("{:.3f}", last_.seconds)});
  return table(rows, "lrrrrrr") +
         fmt::format("the slowest rank was {} on {}, which worked for {:.3f} s\n",
                     last_.slowest_rank, printable(last_.slowest_host), last_.slowest_seconds);
}

std::string Timings::figure_of_merit_text() const {
  const auto [least, mean, greatest, deviation] = spread_of(rates_);
  // The unit is always GiB/s, so that a script can compare runs.
  const std::string figure = fmt::format("figure of merit: {:.4g} GiB/s {}", mean / 0x1p30, kind());
  if (runs() == 1) return figure + '\n';
  return fmt::format("{}, the mean of {} runs (least {:.4g}, greatest {:.4g}, deviation {:.2g})\n",
                     figure, runs(), least / 0x1p30, greatest / 0x1p30, deviation / 0x1p30);
}

Json Timings::json() const {
  const auto [least, mean, greatest, deviation] = spread_of(rates_);
  Json json{{"figure_of_merit",
             {{"bytes_per_second", mean},
              {"kind", kind()},
              {"min", least},
              {"mean", mean},
              {"max", greatest},
              {"std", deviation},
              {"runs", Json::array()}}},
            {"job_seconds", last_.seconds},
            {"slowest_rank",
             {{"rank", last_.slowest_rank},
              {"host", last_.slowest_host},
              {"seconds", last_.slowest_seconds}}}};
  for (std::size_t run = 0; run < rates_.size(); ++run) {
    json["figure_of_merit"]["runs"].push_back(
        {{"bytes_per_second", rates_[run]}, {"job_seconds", seconds_[run]}});
  }
  if (last_.outcome == WriteReport::Outcome::already_complete) json["figure_of_merit"] = nullptr;
  for (const auto& [name, phase] : named_phases) {
    json["phases"][name] = {{"seconds", json_of((last_.*phase).seconds)},
                            {"bytes_per_second", json_of((last_.*phase).bytes_per_second)}};
  }
  return json;
}

Json json_of(const hdf5::OverRanks& values) {
  return {{"min", values.min}, {"mean", values.mean}, {"max", values.max}};
}

std::string report_text(const Json& report) {
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace kindling::detail

#include "app/report.hpp"

#include <sys/resource.h>

#include <fstream>
#include <iomanip>
#include <nlohmann/json.hpp>

#include "core/simd.hpp"
#include "factories/table.hpp"
#include "io/digest.hpp"
#include "io/job.hpp"

namespace kindling::app {
namespace {

using Json = nlohmann::ordered_json;
using Outcome = hdf5::WriteReport::Outcome;
using Rows = std::vector<std::vector<std::string>>;

constexpr int report_version = 1;

std::string size_text(std::int64_t bytes) { return bytes_text(static_cast<double>(bytes)); }
std::string counted(std::int64_t count, const char* noun) {
  return concat(count, ' ', noun, count == 1 ? "" : "s");
}

Rows tensor_rows(const JobView& job) {
  Rows rows{{"tensor", "factory", "dtype", "shape", "bytes"}};
  for (std::size_t t = 0; t < job.items.size(); ++t) {
    const auto& made = std::get<Recipe>(job.items[t].content);
    rows.push_back({printable(job.items[t].name), std::string(job.request.deck.tensors[t].function),
                    concat(made.dtype()), concat(made.sizes()),
                    made.layout() == strided ? size_text(made.nbytes()) : concat(made.layout())});
  }
  return rows;
}

std::string setting_line(const JobView& job) {
  const auto& as_rank = job.request.as_rank;
  return concat("seed ", job.seed, ", engine ", job.request.deck.engine, "; ",
                as_rank ? concat("rank ", as_rank->first, " of ", as_rank->second, " alone")
                        : counted(job.process.team().size(), "rank"),
                " with ", counted(job.process.threads(), "thread"), " on ",
                job.request.deck.io.device.value_or(Device()), '\n');
}

std::vector<std::pair<const char*, const hdf5::Phase*>> phases_of(const hdf5::WriteReport& report) {
  return {{"generate", &report.generate},
          {"digest", &report.digest},
          {"write", &report.write},
          {"sync", &report.sync}};
}

std::string phase_table(const hdf5::WriteReport& report) {
  Rows rows{{"phase", "seconds: min", "mean", "max", "  GiB/s a rank: min", "mean", "max"}};
  for (const auto& [name, phase] : phases_of(report)) {
    auto& row = rows.emplace_back(1, name);
    for (const double seconds : {phase->seconds.min, phase->seconds.mean, phase->seconds.max})
      row.push_back(concat(std::fixed, std::setprecision(3), seconds));
    const hdf5::OverRanks& rate = phase->bytes_per_second;
    for (const double each : {rate.min, rate.mean, rate.max})
      row.push_back(rate.max == 0 ? "-" : concat(std::fixed, std::setprecision(2), each / 0x1p30));
  }
  return table(rows, "lrrrrrr");
}

Json to_json(const hdf5::OverRanks& values) {
  return {{"min", values.min}, {"mean", values.mean}, {"max", values.max}};
}

/// The bytes of this rank's slabs, or an estimate of them where counting would take long.
std::int64_t share_bytes(const detail::Schedule& schedule, detail::Share share,
                         std::int64_t ranks) {
  if (schedule.slabs() / ranks > 1'000'000) return schedule.bytes() / ranks;
  std::int64_t bytes = 0;
  while (const auto slab = share.next()) bytes += schedule.bytes_in(*slab);
  return bytes;
}

/// mt19937's randperm is the one factory that holds a whole tensor.
std::int64_t shuffle_bytes(const detail::Contents& contents) {
  std::int64_t most = 0;
  for (const detail::Entry& entry : contents.entries) {
    const detail::Plan& plan = entry.recipe.value().plan();
    if (std::holds_alternative<detail::Shuffle>(plan.values) &&
        plan.stream.engine == Engine::mt19937)
      most = std::max(most, 8 * plan.sizes[0]);
  }
  return most;
}

}  // namespace

std::int64_t peak_resident_bytes() {
  // Not getrusage first, whose peak includes that of the process which started this one.
  std::ifstream status("/proc/self/status");
  std::int64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:" && status >> kibibytes) return kibibytes * 1024;
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss * 1024;
}

std::string dry_run_text(const JobView& job) {
  const detail::Team& team = job.process.team();
  const hdf5::WriteOptions& options = job.request.deck.io;
  const auto [rank, ranks] =
      job.request.as_rank.value_or(std::pair<std::int64_t, std::int64_t>(team.rank(), team.size()));
  const Device device = options.device.value_or(Device());
  const auto threads = static_cast<int>(team.reduced<std::int64_t>(
      device.is_gpu() ? detail::gpu_slab_threads : job.process.threads(), MPI_MAX));
  const detail::Contents contents = detail::contents_of(job.items, team);
  const auto geometry = detail::Geometry::choose(contents, options, ranks, threads);
  const detail::Schedule schedule = detail::schedule_of(contents, geometry);
  const std::int64_t own =
      share_bytes(schedule, detail::share_for(schedule, options, rank, ranks), ranks);
  const std::int64_t least = team.reduced(own, MPI_MIN);
  const std::int64_t most = team.reduced(own, MPI_MAX);

  Rows rows = tensor_rows(job);
  rows[0].emplace_back("stored");
  for (const detail::Entry& entry : contents.entries) {
    const detail::Storing storing = geometry.storing_of(entry);
    rows[entry.item + 1].resize(rows[0].size());
    rows[entry.item + 1].back() =
        storing.as_fill_value ? "as a fill value"
        : storing.chunk.empty()
            ? "contiguous"
            : concat(storing.compression > 0 ? "compressed " : "", "chunks of ", storing.chunk);
  }
  const std::int64_t buffers =
      schedule.largest_slab_bytes() * detail::SlabMaker::buffers_on(device) +
      shuffle_bytes(contents);
  return concat(table(rows, "llllrl"), '\n', setting_line(job),
                counted(std::ssize(job.items), "tensor"), ": ",
                size_text(detail::logical_bytes(contents)), " logical, ",
                size_text(schedule.bytes()), " (", schedule.bytes(), " bytes) to generate",
                job.request.output.empty() ? "" : " into " + printable(job.request.output),
                "\npartition: ", counted(schedule.slabs(), "slab"), " of up to ",
                size_text(schedule.largest_slab_bytes()),
                options.grid.empty() ? "" : concat(" on the grid ", options.grid), "; ",
                size_text(least), " to ", size_text(most), " a rank\nmemory per rank: about ",
                size_text(buffers + peak_resident_bytes()), ", of which ", size_text(buffers),
                " for values\ndry run: nothing was written\n");
}

std::string summary_text(const JobView& job, const hdf5::WriteReport& report) {
  Rows rows = tensor_rows(job);
  rows[0].emplace_back(job.request.as_rank ? "digest of this share" : "digest");
  for (std::size_t t = 0; t < report.digests.size(); ++t)
    rows[t + 1].push_back(detail::digest_text(report.digests[t]));
  const std::string tensors = report.digests.empty() ? "" : table(rows, "llllrl") + '\n';
  const std::string output = printable(job.request.output);
  if (report.outcome == Outcome::already_complete)
    return concat(tensors, output, " is already complete\n");
  return concat(tensors, phase_table(report), '\n', setting_line(job),
                size_text(report.logical_bytes), " logical, ", size_text(report.generated_bytes),
                " generated, ", size_text(report.written_bytes), " written",
                report.resumed_bytes > 0
                    ? concat(", ", size_text(report.resumed_bytes), " already done")
                    : "",
                " in ", number_text(report.seconds, 3), " s", output.empty() ? "" : ": ", output,
                report.outcome == Outcome::stopped && !output.empty() ? ".partial\n" : "\n");
}

std::string report_json(const JobView& job, const hdf5::WriteReport& report,
                        std::int64_t resident_bytes) {
  constexpr const char* outcomes[] = {"complete", "already_complete", "stopped"};
  const JobRequest& request = job.request;
  Json json{{"report_version", report_version},
            {"kindling_version", version()},
            {"outcome", outcomes[static_cast<int>(report.outcome)]},
            {"output", request.output.empty() ? Json() : Json(request.output)},
            {"seed", concat(job.seed)},
            {"engine", name(request.deck.engine)},
            {"ranks", job.process.team().size()},
            {"threads", job.process.threads()},
            {"as_rank", request.as_rank ? Json{{"rank", request.as_rank->first},
                                               {"ranks", request.as_rank->second}}
                                        : Json()},
            {"grid", request.deck.io.grid.vec()},
            {"device", request.deck.io.device.value_or(Device()).str()},
            {"simd", detail::simd_target()},
            {"wall_seconds", seconds_since_start()},
            {"job_seconds", report.seconds},
            {"logical_bytes", report.logical_bytes},
            {"generated_bytes", report.generated_bytes},
            {"written_bytes", report.written_bytes},
            {"resumed_bytes", report.resumed_bytes},
            {"slab_bytes", report.slab_bytes},
            {"share_bytes", to_json(report.share_bytes)},
            {"peak_resident_bytes", resident_bytes}};
  for (const auto& [phase_name, phase] : phases_of(report)) {
    json["phases"][phase_name] = {{"seconds", to_json(phase->seconds)},
                                  {"bytes_per_second", to_json(phase->bytes_per_second)}};
  }
  Json& tensors = json["tensors"] = Json::array();
  for (std::size_t t = 0; t < job.items.size(); ++t) {
    const auto& made = std::get<Recipe>(job.items[t].content);
    tensors.push_back(
        {{"name", job.items[t].name},
         {"factory", request.deck.tensors[t].function},
         {"dtype", name(made.dtype())},
         {"shape", made.sizes().vec()},
         {"bytes", made.nbytes()},
         {"digest",
          report.digests.empty() ? Json() : Json(detail::digest_text(report.digests[t]))}});
  }
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace kindling::app

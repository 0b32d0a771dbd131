// Runs a job into the output that discards.

#include "job/discard.hpp"

#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "core/error.hpp"
#include "job/job.hpp"

namespace kindling::detail {

WriteReport generate_only(const std::vector<hdf5::Item>& items, const Communicator& communicator,
                          const WriteOptions& options, RankAndSize place) {
  RankTotals totals;
  require_kokkos("generate");
  const Contents contents = contents_of(items, communicator);
  const Geometry geometry = Geometry::choose(contents, options, communicator, place.ranks,
                                             host_concurrency(), /*discard=*/true);
  require_use_of_chunks(contents, geometry);
  const Schedule schedule = schedule_of(contents, geometry);
  Job job(contents, schedule, communicator, options, totals);
  Discard nowhere;
  job.run(share_for(schedule, options, place), nowhere);
  job.rethrow_from_callbacks();
  WriteReport report = report_on(contents, schedule, job.digests());
  totals.sum_up(communicator, report);
  return report;
}

std::uint64_t digest_given_values(const hdf5::Content& content, const Communicator& communicator) {
  require_kokkos("digest");
  const Contents contents =
      on_behalf_of("digest", [&] { return contents_of({{"digest", content}}, communicator); });
  const Schedule no_slabs;
  const WriteOptions options{.device = Device()};
  RankTotals totals;
  Job job(contents, no_slabs, communicator, options, totals);
  job.hand_over_given_values([](std::size_t, const Box&, const std::byte*) {});
  return item_digests(contents, job.digests().value()).at(0);
}

}  // namespace kindling::detail

// Counts a rank's threads from the node's affinity masks and CPU quota.

#include "app/fair_threads.hpp"

#include <sched.h>

#include <vector>
#ifdef _OPENMP
#include <omp.h>
#endif

#include "base/system_memory.hpp"

namespace kindling::app {
namespace {

/// One for each processor that this rank may use.
std::vector<std::int64_t> usable_processors() {
  std::vector<std::int64_t> usable(CPU_SETSIZE);
  cpu_set_t mask;
  CPU_ZERO(&mask);
  sched_getaffinity(0, sizeof mask, &mask);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) usable[cpu] = CPU_ISSET(cpu, &mask) ? 1 : 0;
#ifdef _OPENMP
  // With OMP_PROC_BIND, the runtime has already confined this thread to the first of its places.
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> processors(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, processors.data());
    for (const int cpu : processors) usable[cpu % CPU_SETSIZE] = 1;
  }
#endif
  return usable;
}

}  // namespace

int fair_threads(const detail::Team& node) {
  const std::vector<std::int64_t> own = usable_processors();
  std::vector<std::int64_t> users = own;
  node.reduce(users, MPI_SUM);
  double share = 0;
  for (std::size_t cpu = 0; cpu < own.size(); ++cpu)
    share += own[cpu] != 0 ? 1.0 / static_cast<double>(users[cpu]) : 0;
  // A container may show more processors than it is given time for.
  if (const auto quota = detail::processor_quota()) share = std::min(share, *quota / node.size());
  return std::max(static_cast<int>(share + 1e-6), 1);
}

}  // namespace kindling::app

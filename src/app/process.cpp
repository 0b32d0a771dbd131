// Starts Kokkos with the threads and the GPU that fall to this rank.

#include "app/process.hpp"

#include "app/environment.hpp"
#include "app/fair_threads.hpp"
#include "app/kokkos_arguments.hpp"
#include "app/signals.hpp"
#include "backend/gpu.hpp"
#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "base/fail.hpp"
#include "base/text.hpp"

namespace kindling::app {

using detail::concat;
using detail::fail;

Process::Process(const Launch& launch, MpiSession& mpi, std::vector<std::string> command_line,
                 std::vector<std::string> kokkos_arguments)
    : launch_(launch),
      mpi_(mpi),
      team_(mpi.team()),
      command_line_(std::move(command_line)),
      arguments_(std::move(kokkos_arguments)) {
  team_.with_node([&](const detail::Team& node) {
    node_rank_ = node.rank();
    threads_ = fair_threads(node);
  });
  team_.agree([&] {
    for (const char* name : {"OMP_NUM_THREADS", "KOKKOS_NUM_THREADS"}) {
      if (!environment(name).empty())
        threads_ = parse_count(name, detail::split(environment(name), ",")[0], 1);
    }
    if (const auto given = value_of(arguments_, "--kokkos-num-threads"))
      threads_ = std::stoi(*given);
  });
}

detail::Circumstances Process::circumstances() const {
  return detail::circumstances_of(team_, command_line_, threads_, seconds_since_start());
}

bool Process::can_start_kokkos() const {
  return !detail::built_gpu() || detail::visible_gpus() > 0;
}

void Process::start_kokkos(Need need) {
  team_.agree([&] {
    if (!can_start_kokkos() && need == Need::host_only) return detail::go_without_kokkos();
    if (!can_start_kokkos())
      throw SystemError(
          "this build needs a GPU, and none is visible; --dry-run, inspect and verify work without "
          "one");
    // Later arguments win, so the user's come last.
    std::vector<std::string> all = {"kindling", concat("--kokkos-num-threads=", threads_)};
    if (detail::built_gpu()) {
      const auto chosen = value_of(arguments_, "--kokkos-device-id");
      if (chosen && std::stoi(*chosen) >= detail::visible_gpus())
        fail("--kokkos-device-id", "only ", detail::visible_gpus(), " GPUs are visible");
      const bool is_mapped =
          value_of(arguments_, "--kokkos-map-device-id-by") ||
          !(environment("KOKKOS_DEVICE_ID") + environment("KOKKOS_MAP_DEVICE_ID_BY") +
            environment("KOKKOS_VISIBLE_DEVICES"))
               .empty();
      if (!is_mapped)
        all.push_back(concat("--kokkos-device-id=", node_rank_ % detail::visible_gpus()));
    }
    all.insert(all.end(), arguments_.begin(), arguments_.end());
    std::vector<char*> pointers;
    pointers.reserve(all.size() + 1);
    for (std::string& argument : all) pointers.push_back(argument.data());
    int count = static_cast<int>(pointers.size());
    pointers.push_back(nullptr);
    guard_.emplace(count, pointers.data());
    threads_ = detail::host_concurrency();
  });
}

}  // namespace kindling::app

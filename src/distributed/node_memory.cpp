// Adds up what a node's ranks need, and compares it with what the system has.

#include "distributed/node_memory.hpp"

#include <iomanip>

#include "base/fail.hpp"
#include "base/system_memory.hpp"

namespace kindling::detail {

void require_node_memory(std::string_view function, const Team& team, std::int64_t own_bytes) {
  constexpr std::int64_t worth_asking = std::int64_t{8} << 20;
  if (team.reduced(own_bytes, MPI_MAX) < worth_asking) return;
  double on_node[] = {static_cast<double>(own_bytes), own_bytes > 0 ? 1.0 : 0.0};
  team.with_node([&](const Team& node) { node.reduce(on_node, MPI_SUM); });
  team.agree([&] {
    const std::int64_t available = available_host_memory();
    if (on_node[0] <= static_cast<double>(available)) return;
    fail(function,
         "with mt19937 each process that makes a part of a randperm holds its whole order. ",
         on_node[1], " on one node need ", std::fixed, std::setprecision(0), on_node[0],
         " bytes, and only ", available,
         " are available; use fewer ranks on a node, or the engine xorshift64");
  });
}

}  // namespace kindling::detail

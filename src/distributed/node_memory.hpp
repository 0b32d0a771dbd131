// Checking that a node's ranks together fit into its memory.

#pragma once

#include "distributed/team.hpp"

namespace kindling::detail {

/// For the memory that a source keeps whole. Collective: if any node lacks it, all ranks throw.
void require_node_memory(std::string_view function, const Team& team, std::int64_t own_bytes);

}  // namespace kindling::detail

// A rank's part of its node's processors.

#pragma once

#include "distributed/team.hpp"

namespace kindling::app {

/// Each processor is divided among the ranks that may run on it. Collective over the node.
int fair_threads(const detail::Team& node);

}  // namespace kindling::app

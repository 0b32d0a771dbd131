// A deck's [io] table as options.

#pragma once

#include "deck/tables.hpp"
#include "job/options.hpp"

namespace kindling::detail {

WriteOptions read_io(const DeckTables& tables);

}  // namespace kindling::detail

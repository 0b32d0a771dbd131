// Host pages of dead results, kept because clearing new ones costs more than most operations do.

#pragma once

#include <cstddef>

namespace kindling::detail {

/// A mapping of exactly this length, or null.
void* take_spare_pages(std::size_t length);
/// Keeps or unmaps them. The system takes kept pages back if it runs short.
void keep_spare_pages(void* start, std::size_t length);
void free_spare_pages();

}  // namespace kindling::detail

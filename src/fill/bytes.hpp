// Copying and repeating bytes of host memory, through the cache or past it.

#pragma once

#include "backend/writing.hpp"
#include "tensor/element.hpp"

namespace kindling::detail {

void copy_bytes(void* to, const void* from, std::int64_t bytes, Stores stores);

/// Writes `count` elements of `width` bytes.
void repeat_element(void* to, RawElement value, std::int64_t width, std::int64_t count,
                    Stores stores);

}  // namespace kindling::detail

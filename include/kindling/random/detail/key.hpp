// For the library's own use: the name of a generator, or of one of its calls.

#pragma once

#include <cstdint>

namespace kindling::detail {

struct Key {
  std::uint64_t first = 0;
  std::uint64_t second = 0;
};

}  // namespace kindling::detail

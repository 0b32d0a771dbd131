// The cards whose numbers the engine can give.

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace kindling::detail {

struct Card {
  /// As states and recipes record it.
  std::string name;
  /// That it holds at once, which is all that PyTorch's numbers take from it.
  std::int64_t threads;
};

/// From a name, or from "SMSxTHREADS". Without either, the default.
Card parse_card(std::string_view text);

}  // namespace kindling::detail

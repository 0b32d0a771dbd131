// The JSON type, declared without its costly definition in <nlohmann/json.hpp>.

#pragma once

#include <nlohmann/json_fwd.hpp>

namespace kindling::detail {

using Json = nlohmann::ordered_json;

}  // namespace kindling::detail

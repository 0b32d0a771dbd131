// Reading the integers in a recipe's JSON, which nlohmann's own conversions would wrap or truncate.

#pragma once

#include <kindling/core/shape.hpp>
#include <nlohmann/json.hpp>

#include "core/error.hpp"
#include "core/text.hpp"
#include "core/utility.hpp"

namespace kindling::detail {

inline std::uint64_t checked_integer(const Json& value, const char* key, std::uint64_t greatest) {
  if (!value.is_number_unsigned() || value.get<std::uint64_t>() > greatest) {
    fail("recipe", "expected an integer from 0 to ", greatest, " for ", key, ", got ",
         in_quotes(value.dump()));
  }
  return value.get<std::uint64_t>();
}

inline std::uint64_t integer_in(const Json& json, const char* key,
                                std::uint64_t greatest = UINT64_MAX) {
  return checked_integer(json.at(key), key, greatest);
}

inline Shape shape_in(const Json& json, const char* key) {
  Shape shape;
  for (const Json& each : json.at(key).get_ref<const Json::array_t&>())
    shape.push_back(static_cast<std::int64_t>(checked_integer(each, key, INT64_MAX)));
  return shape;
}

}  // namespace kindling::detail

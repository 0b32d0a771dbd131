#pragma once

#include <kindling/core/error.hpp>
#include <locale>
#include <sstream>
#include <string>
#include <string_view>

namespace kindling::detail {

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::ostringstream text;
  text.imbue(std::locale::classic());
  (text << ... << parts);
  return text.str();
}

/// Throws "where: parts...".
template <class Exception = Error, class... Parts>
[[noreturn]] __attribute__((cold, noinline)) void fail(std::string_view where,
                                                       const Parts&... parts) {
  throw Exception(concat(where, ": ", parts...));
}

}  // namespace kindling::detail

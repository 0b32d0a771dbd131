// Throwing errors that name what went wrong, and where.

#pragma once

#include <kindling/base/error.hpp>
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

[[noreturn]] void fail_at(std::string_view where, const Error& cause);
[[noreturn]] void fail_as(std::string_view function, const Error& cause);

/// Runs `work`, putting `where` before the message of any error in the input.
template <class Work>
auto located(std::string_view where, const Work& work) {
  try {
    return work();
  } catch (const SystemError&) {
    throw;
  } catch (const Error& error) {
    fail_at(where, error);
  }
}

/// Runs `work`, whose errors then name `function` instead of the functions that it is made of.
template <class Work>
auto on_behalf_of(std::string_view function, const Work& work) {
  try {
    return work();
  } catch (const Error& error) {
    fail_as(function, error);
  }
}

}  // namespace kindling::detail

// Throwing errors that name what went wrong, and where.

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
  throw Exception(where, concat(parts...));
}

/// Throws an Error of that kind, or a SystemError.
[[noreturn]] void throw_error(Error::Kind kind, std::string_view subject, std::string_view cause);

template <class... Parts>
[[noreturn]] void fail_in_the_way(std::string_view path, const Parts&... parts) {
  throw_error(Error::Kind::file_in_the_way, path, concat(parts...));
}

[[noreturn]] void fail_at(std::string_view where, const Error& cause);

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
    throw_error(error.kind(), function, error.cause());
  }
}

}  // namespace kindling::detail

// Throws errors again under another subject.

#include "core/error.hpp"

#include "core/text.hpp"

namespace kindling::detail {

void throw_error(Error::Kind kind, std::string_view subject, std::string_view cause) {
  if (kind == Error::Kind::system) throw SystemError(subject, cause);
  throw Error(subject, cause, kind);
}

void fail_at(std::string_view where, const Error& cause) {
  // "deck.toml:3: std" and "--std" already name the subject "std".
  const std::string key = plain_name(where.substr(where.find_last_of(' ') + 1));
  const bool is_named_already = key == cause.subject() || key == concat("__", cause.subject());
  throw_error(cause.kind(), where, is_named_already ? cause.cause() : cause.what());
}

}  // namespace kindling::detail

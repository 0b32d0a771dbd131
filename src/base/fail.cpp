// Rewrites the subject of an error: the "name: " with which its message starts.

#include "base/fail.hpp"

#include "base/names.hpp"

namespace kindling::detail {
namespace {

struct Message {
  std::string_view subject;  ///< Empty if there is none.
  std::string_view rest;
};

Message take_apart(std::string_view text) {
  const std::size_t end = text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_");
  if (end == std::string_view::npos || !text.substr(end).starts_with(": ")) return {{}, text};
  return {text.substr(0, end), text.substr(end + 2)};
}

}  // namespace

void fail_at(std::string_view where, const Error& cause) {
  const Message message = take_apart(cause.what());
  const std::string key = plain_name(where.substr(where.find_last_of(' ') + 1));
  const bool is_named_already = key == message.subject || key == concat("__", message.subject);
  fail(where, is_named_already ? message.rest : cause.what());
}

void fail_as(std::string_view function, const Error& cause) {
  const std::string_view rest = take_apart(cause.what()).rest;
  if (dynamic_cast<const SystemError*>(&cause) != nullptr) fail<SystemError>(function, rest);
  fail(function, rest);
}

}  // namespace kindling::detail

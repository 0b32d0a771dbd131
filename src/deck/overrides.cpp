// Applies "key=value" to the tables of a deck.

#include "base/names.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "deck/prelexer.hpp"
#include "deck/tables.hpp"
#include "deck/toml_setting.hpp"

namespace kindling::detail {
namespace {

/// The shell has usually removed the quotes, so what is not TOML is taken as text.
Setting value_of(const std::string& where, const std::string& text) {
  require_short_keys(where, text);
  try {
    const toml::table parsed = toml::parse("value = " + text);
    if (parsed.size() == 1 && text.find('#') == std::string::npos)
      return setting_of(where, *parsed.get("value"));
  } catch (const toml::parse_error&) {
    if (!text.starts_with('"')) return {where, {text}};
    fail(where, "the string is not closed, or has an unknown escape");
  }
  const bool is_quoted = text.size() >= 2 && text[0] == '"' && text.back() == '"';
  return {where, {is_quoted ? text.substr(1, text.size() - 2) : text}};
}

std::string unquoted_key(const std::string& where, const std::string& key) {
  return key.starts_with('"') || key.starts_with('\'') ? value_of(where, key).text() : key;
}

}  // namespace

void apply_override(DeckTables& deck, const std::string& assignment) {
  const std::string where = "--set " + in_quotes(assignment);
  const auto quote = assignment.find('"');
  const auto equals =
      assignment.find('=', quote < assignment.find('=') ? assignment.find('"', quote + 1) : 0);
  if (equals == std::string::npos || find_invalid_utf8(assignment)) {
    fail(where, "expected key=value, such as seed=7 or tensor.NAME.size=[8,8]");
  }
  const std::string key(trimmed(assignment.substr(0, equals)));
  const auto first_dot = key.find('.');
  const auto last_dot = key.rfind('.');
  const std::string table =
      first_dot == std::string::npos ? "" : plain_name(key.substr(0, first_dot));
  const std::string last = key.substr(last_dot + 1);
  const std::string text(trimmed(assignment.substr(equals + 1)));
  // A digest such as 1234567890123e45 would pass for a number.
  const bool is_bare_digest =
      plain_name(last) == "digest" && text.find_first_of("\"'[") == std::string::npos;
  Setting value = is_bare_digest || plain_name(last) == "attributes" ? Setting{where, {text}}
                                                                     : value_of(where, text);
  value.is_override = true;
  const std::string middle =
      first_dot == last_dot
          ? ""
          : unquoted_key(where, key.substr(first_dot + 1, last_dot - first_dot - 1));
  if (table == "tensor" && !middle.empty()) {
    deck.overrides.try_emplace(middle, Settings{where}).first->second.by_key[plain_name(last)] =
        value;
  } else if (table == "io" && plain_name(middle) == "hints") {
    deck.hints[last] = value;
  } else if ((table.empty() || table == "io") && middle.empty()) {
    (table.empty() ? deck.top : deck.io).by_key[plain_name(last)] = value;
  } else {
    fail(where, "expected a key of the form KEY, io.KEY, io.hints.KEY or tensor.NAME.KEY");
  }
}

}  // namespace kindling::detail

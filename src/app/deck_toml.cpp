#include "app/deck_toml.hpp"

#include <kindling/core/scalar.hpp>

#include <toml++/toml.h>

#include "app/deck_text.hpp"

namespace kindling::app {
namespace {

using detail::plain_name;

std::string scalar_text(const std::string& where, const toml::node& node) {
  if (const auto* text = node.as_string()) return text->get();
  if (const auto* integer = node.as_integer()) return concat(integer->get());
  if (const auto* real = node.as_floating_point()) return concat(Scalar(real->get()));
  if (const auto* truth = node.as_boolean()) return concat(Scalar(truth->get()));
  fail(where, "expected a number, a string, true or false, got a TOML ", node.type());
}

Field field_of(const std::string& where, const toml::node& node) {
  const auto* list = node.as_array();
  if (list == nullptr) return {where, {scalar_text(where, node)}, false, node.is_boolean()};
  Field field{where, {}, true};
  for (const toml::node& item : *list) field.items.push_back(scalar_text(where, item));
  return field;
}

class Reader {
 public:
  explicit Reader(const std::string& source) : source_(source), deck_{{source}, {source}} {}

  RawDeck read(const toml::table& root) {
    for (const auto& [key, node] : root) {
      const std::string name = plain_name(key.str());
      if (name == "tensor") {
        read_tensors(node);
      } else if (name == "io" && node.is_table()) {
        read_io(*node.as_table());
      } else if (node.is_table() || node.is_array_of_tables() || name == "io") {
        constexpr std::string_view tables[] = {"[[tensor]]", "[io]"};
        fail(where(node), detail::unknown_name("table",
                                               node.is_table() ? concat('[', key.str(), ']')
                                                               : concat("[[", key.str(), "]]"),
                                               tables));
      } else {
        add(deck_.top, key, node);
      }
    }
    return std::move(deck_);
  }

 private:
  std::string where(const toml::node& node) const {
    return concat(source_, ':', node.source().begin.line);
  }

  void add(Fields& fields, const toml::key& key, const toml::node& node) const {
    const std::string name = plain_name(key.str());
    const auto [place, is_new] = fields.by_key.try_emplace(
        name, field_of(concat(where(node), ": ", printable(name.substr(0, 40))), node));
    if (!is_new)
      fail(where(node), "the key ", in_quotes(name), " is also given at ", place->second.where);
  }

  void read_tensors(const toml::node& node) {
    if (!deck_.tensors.empty())
      fail(where(node),
           "[[tensor]] is spelled in two ways, which leaves the tensors' order unclear");
    const auto read_one = [&](const toml::node& entry) {
      if (!entry.is_table()) fail(where(entry), "expected [[tensor]] tables");
      Fields& fields = deck_.tensors.emplace_back(Fields{where(entry)});
      for (const auto& [key, value] : *entry.as_table()) {
        if (value.is_table())
          fail(where(value), "expected [[tensor]], with the name as a key inside: name = ",
               toml_string(key.str()));
        add(fields, key, value);
      }
    };
    if (!node.is_array()) return read_one(node);
    for (const toml::node& entry : *node.as_array()) read_one(entry);
  }

  void read_io(const toml::table& io) {
    for (const auto& [key, node] : io) {
      if (plain_name(key.str()) != "hints") {
        add(deck_.io, key, node);
        continue;
      }
      if (!node.is_table())
        fail(where(node), "expected hints as a table, such as { striping_factor = 16 }");
      for (const auto& [hint, value] : *node.as_table())
        deck_.hints[std::string(hint.str())] = field_of(where(value), value);
    }
  }

  const std::string& source_;
  RawDeck deck_;
};

/// The shell has usually removed the quotes, so what is not TOML is taken as text.
Field value_of(const std::string& where, const std::string& text) {
  require_shallow(where, text);
  try {
    const toml::table parsed = toml::parse("value = " + text);
    if (parsed.size() == 1 && text.find('#') == std::string::npos)
      return field_of(where, *parsed.get("value"));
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

RawDeck parse_deck(const std::string& source, const std::string& text) {
  require_shallow(source, text);
  try {
    return Reader(source).read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    const std::size_t number = std::max<std::size_t>(error.source().begin.line, 1);
    const std::vector<std::string> lines = split(text, "\n");
    const std::string& line = lines[std::min(number, lines.size()) - 1];
    const std::string_view cause = error.description();
    const char* advice = cause.find("not representable") != std::string_view::npos
                             ? "; put a number above 2^63 - 1 in quotes"
                         : cause.find("parsing value") != std::string_view::npos
                             ? "; text needs quotes"
                             : "";
    fail(concat(source, ':', number), printable(cause), " in ", in_quotes(line), advice);
  }
}

void apply_setting(RawDeck& deck, const std::string& setting) {
  const std::string where = "--set " + in_quotes(setting);
  const auto quote = setting.find('"');
  const auto equals =
      setting.find('=', quote < setting.find('=') ? setting.find('"', quote + 1) : 0);
  if (equals == std::string::npos || find_invalid_utf8(setting) != std::string::npos) {
    fail(where, "expected key=value, such as seed=7 or tensor.NAME.size=[8,8]");
  }
  const std::string key(trimmed(setting.substr(0, equals)));
  const Field value = value_of(where, std::string(trimmed(setting.substr(equals + 1))));
  const auto first_dot = key.find('.');
  const auto last_dot = key.rfind('.');
  const std::string table =
      first_dot == std::string::npos ? "" : plain_name(key.substr(0, first_dot));
  const std::string last = key.substr(last_dot + 1);
  const std::string middle =
      first_dot == last_dot
          ? ""
          : unquoted_key(where, key.substr(first_dot + 1, last_dot - first_dot - 1));
  if (table == "tensor" && !middle.empty()) {
    deck.overrides.try_emplace(middle, Fields{where}).first->second.by_key[plain_name(last)] =
        value;
  } else if (table == "io" && plain_name(middle) == "hints") {
    deck.hints[last] = value;
  } else if ((table.empty() || table == "io") && middle.empty()) {
    (table.empty() ? deck.top : deck.io).by_key[plain_name(last)] = value;
  } else {
    fail(where, "expected a key of the form KEY, io.KEY, io.hints.KEY or tensor.NAME.KEY");
  }
}

}  // namespace kindling::app

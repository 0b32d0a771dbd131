// Has toml++ parse a deck, and sorts its tables.

#include "deck/tables.hpp"

#include "base/names.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "deck/attributes.hpp"
#include "deck/prelexer.hpp"
#include "deck/toml_setting.hpp"

namespace kindling::detail {
namespace {

class TableReader {
 public:
  explicit TableReader(const std::string& source) : source_(source), deck_{{source}, {source}} {}

  DeckTables read(const toml::table& root) {
    for (const auto& [key, node] : root) {
      const std::string name = plain_name(key.str());
      if (name == "tensor") {
        read_tensors(node);
      } else if (name == "io" && node.is_table()) {
        read_io(*node.as_table());
      } else if (name != "attributes" &&
                 (node.is_table() || node.is_array_of_tables() || name == "io")) {
        constexpr std::string_view tables[] = {"[[tensor]]", "[io]"};
        fail(where(node), unknown_name("table",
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

  void add(Settings& settings, const toml::key& key, const toml::node& node) const {
    const std::string name = plain_name(key.str());
    const std::string at = concat(where(node), ": ", printable(name.substr(0, 40)));
    // They stay text, as they are from a flag.
    const auto as_text = [&] { return attributes_text(attributes_in(*node.as_table())); };
    const auto [place, is_new] = settings.by_key.try_emplace(
        name, name == "attributes" && node.is_table() ? Setting{at, {located(at, as_text)}}
                                                      : setting_of(at, node));
    if (!is_new)
      fail(where(node), "the key ", in_quotes(name), " is also given at ", place->second.where);
  }

  void read_tensors(const toml::node& node) {
    if (!deck_.tensors.empty())
      fail(where(node),
           "[[tensor]] is spelled in two ways, which leaves the tensors' order unclear");
    const auto read_one = [&](const toml::node& entry) {
      if (!entry.is_table()) fail(where(entry), "expected [[tensor]] tables");
      Settings& settings = deck_.tensors.emplace_back(Settings{where(entry)});
      for (const auto& [key, value] : *entry.as_table()) {
        if (value.is_table() && plain_name(key.str()).starts_with("attr") &&
            plain_name(key.str()) != "attributes") {
          constexpr std::string_view wanted[] = {"attributes"};
          fail(where(value), unknown_name("key", key.str(), wanted));
        }
        if (value.is_table() && plain_name(key.str()) != "attributes")
          fail(where(value), "expected [[tensor]], with the name as a key inside: name = ",
               toml_string(key.str()));
        add(settings, key, value);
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
        deck_.hints[std::string(hint.str())] = setting_of(where(value), value);
    }
  }

  const std::string& source_;
  DeckTables deck_;
};

const char* advice_on(std::string_view cause, const std::string& line) {
  const auto says = [&](std::string_view part) {
    return cause.find(part) != std::string_view::npos;
  };
  if (says("nested value depth")) return "; its brackets are too deep";
  if (says("not representable")) return "; put a number above 2^63 - 1 in quotes";
  if (says("leading zero")) return "; write a number without commas, as 1000 or 1_000";
  if (has_letter_of(line, "[“”‘„]"))
    return "; it has a curly quote, and TOML needs straight ones, \" or '";
  return says("parsing value") ? "; text needs quotes" : "";
}

}  // namespace

DeckTables parse_deck(const std::string& source, const std::string& text) {
  require_short_keys(source, text);
  try {
    return TableReader(source).read(toml::parse(text));
  } catch (const toml::parse_error& error) {
    const std::size_t number = std::max<std::size_t>(error.source().begin.line, 1);
    const std::vector<std::string> lines = split(text, "\n");
    const std::string& line = lines[std::min(number, lines.size()) - 1];
    const std::string_view cause = error.description();
    fail(concat(source, ':', number), printable(cause), " in ", in_quotes(line),
         advice_on(cause, line));
  }
}

}  // namespace kindling::detail

// Turns a deck's tables into one specification for each tensor.

#include "deck/deck.hpp"

#include <set>

#include "base/names.hpp"
#include "base/paths.hpp"
#include "base/text.hpp"
#include "base/unicode.hpp"
#include "deck/attributes.hpp"
#include "deck/io_table.hpp"
#include "deck/name_pattern.hpp"
#include "deck/tensor_keys.hpp"
#include "deck/text.hpp"
#include "deck/typed_values.hpp"
#include "factories/catalog.hpp"
#include "job/tensor_names.hpp"
#include "random/engine.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {
namespace {

constexpr std::int64_t most_tensors = 100'000;

/// The text with its ranges advanced as far as the name's.
std::string in_step(const std::string& text, const Shape& counts, const Shape& places) {
  const NamePattern pattern(text);
  const Shape& own = pattern.counts();
  if (own.size() > counts.size() || !std::equal(own.begin(), own.end(), counts.begin())) {
    throw Error(concat("its ranges have ", own, " numbers, but the name's have ", counts));
  }
  return pattern.at(places);
}

/// Braces in "FILE:/DATASET" that cannot be ranges are part of what they name.
std::string input_in_step(const std::string& text, const Shape& counts, const Shape& places) {
  const std::size_t colon = text.find(":/");
  try {
    return in_step(text, counts, places);
  } catch (const Error&) {
    if (colon != std::string::npos && counts.empty()) return text;
    if (colon == std::string::npos || !path_exists(text.substr(0, colon))) throw;
    return text.substr(0, colon) + in_step(text.substr(colon), counts, places);
  }
}

/// A list has one for each tensor of the name's ranges.
std::optional<StatedDigest> stated_digest(const Settings& settings, const Shape& counts,
                                          const Shape& places) {
  const Setting* setting = settings.find("digest");
  if (setting == nullptr) return std::nullopt;
  if (setting->is_list && std::ssize(setting->items) != product(counts))
    fail(setting->where, "the list has ", setting->items.size(), ", and needs ", product(counts));
  const std::string& text =
      setting->items[setting->is_list ? dot(places, row_major_strides(counts)) : 0];
  return StatedDigest{located(setting->where, [&] { return parse_digest(text); }),
                      setting->is_override};
}

EngineOptions read_engine_options(const Settings& top, Engine engine) {
  const auto state = row_of(engine).start(row_of(engine), 0);
  top.read("card", [&](const std::string& card) {
    if (card.empty()) throw Error("expected the name of a card, such as \"a100\"");
    state->configure({.card = card});
    return card;
  });
  return state->options();
}

class DeckReader {
 public:
  explicit DeckReader(const DeckTables& tables) : tables_(tables) {}

  Deck read() {
    constexpr std::string_view keys[] = {"seed",   "engine",  "card",   "output", "device",
                                         "digest", "spacing", "origin", "io",     "tensor"};
    if (const Setting* setting = tables_.top.find("attributes"))
      fail(setting->where, "belongs in a tensor's table");
    tables_.top.require_only(keys);
    for (const char* key : {"io", "tensor"}) {
      if (const Setting* setting = tables_.top.find(key))
        fail(setting->where, "is a table; name a key inside it");
    }
    deck_.seed = tables_.top.read("seed", parse_seed).value_or(0);
    deck_.engine = tables_.top.read("engine", parse_engine).value_or(Engine::xorshift64);
    deck_.engine_options = read_engine_options(tables_.top, deck_.engine);
    deck_.output = tables_.top.text("output");
    deck_.digest = stated_digest(tables_.top, {}, {});
    deck_.io = read_io(tables_);
    deck_.io.device = tables_.top.read("device", parse_device);
    if (tables_.tensors.empty()) fail(tables_.top.where, "the deck has no [[tensor]]");
    for (const Settings& settings : tables_.tensors) expand(settings);
    for (const auto& [name, settings] : tables_.overrides) {
      if (used_overrides_.contains(name)) continue;
      std::vector<std::string_view> names;
      names.reserve(deck_.tensors.size());
      for (const TensorSpec& tensor : deck_.tensors) names.emplace_back(tensor.name);
      fail(settings.where, unknown_name("tensor", name, names));
    }
    return std::move(deck_);
  }

 private:
  /// A name's bytes choose its values, and must be the same when the stored deck is run.
  void check_name(const std::string& where, const std::string& name, bool came_from_range) {
    if (deck_.refusal) return;
    if (!is_composed(name)) {
      deck_.refusal =
          concat(where, ": ", in_quotes(name),
                 " is not in Unicode's normal form (NFC), and gives other values than "
                 "the name that looks the same and is; type it again, or save the deck as NFC");
    } else if (came_from_range && !NamePattern::is_literal(name)) {
      deck_.refusal =
          concat(where, ": its ranges give ", in_quotes(name), ", which reads as another range");
    }
  }

  /// Before a table's ranges are expanded, which would take as long as the limit is there to
  /// prevent.
  void require_room_for(const Settings& settings, double count) {
    for (const auto& [key, setting] : settings.by_key) {
      for (const std::string& item : setting.items)
        expanded_bytes_ += key == "digest" ? 0 : count * static_cast<double>(item.size() + 1);
    }
    if (expanded_bytes_ > largest_stored_deck && !tables_.is_stored)
      fail(settings.where, "with its ranges expanded, a deck may have 1 GiB at most");
  }

  std::string resolved(const std::string& text, const Shape& counts, const Shape& places) const {
    return tables_.is_stored ? text : in_step(text, counts, places);
  }

  Settings overridden(Settings settings, const std::string& name) {
    const auto found = tables_.overrides.find(name);
    if (found == tables_.overrides.end()) return settings;
    used_overrides_.insert(name);
    for (const auto& [key, setting] : found->second.by_key) settings.by_key[key] = setting;
    return settings;
  }

  void expand(const Settings& given) {
    const Settings settings = overridden(given, given.text("name").value_or(""));
    require_known_keys(settings);
    const auto pattern = settings.read("name", [&](const std::string& text) {
      return tables_.is_stored ? NamePattern::literal(text)
                               : NamePattern(std::string(trimmed(text)));
    });
    if (!pattern) fail(settings.where, "the tensor has no name");
    double count = 1;
    for (const std::int64_t each : pattern->counts()) count *= static_cast<double>(each);
    if (count >
        static_cast<double>(most_tensors - std::ssize(deck_.tensors) - std::ssize(deck_.aliases))) {
      fail(settings.find("name")->where, "a deck may have ", most_tensors, " tensors at most");
    }
    require_room_for(settings, count);
    for (std::int64_t i = 0; i < static_cast<std::int64_t>(count); ++i) {
      const Shape places = unravel(i, pattern->counts());
      const std::string name = located(settings.find("name")->where, [&] {
        std::string checked = checked_name(pattern->at(places));
        if (find_invalid_utf8(checked)) throw Error("the name is not UTF-8");
        check_name(settings.find("name")->where, checked, !pattern->counts().empty());
        names_.add(checked);
        return checked;
      });
      if (pattern->counts().empty() || !tables_.overrides.contains(name)) {
        add(settings, name, pattern->counts(), places);
      } else {
        const Settings own = overridden(settings, name);
        require_known_keys(own);
        add(own, name, pattern->counts(), places);
      }
    }
  }

  void add(const Settings& settings, const std::string& name, const Shape& counts,
           const Shape& places) {
    const auto resolve = [&](const std::string& text) {
      return resolved(tables_.is_stored ? text : std::string(trimmed(text)), counts, places);
    };
    if (const auto target = settings.read("alias", resolve))
      return deck_.aliases.push_back({name, {settings.find("alias")->where, *target}});
    const std::string_view function = function_of(settings);
    const Factory& factory = factory_named(function);
    const auto input = settings.read(
        "input", [&](const std::string& text) { return input_in_step(text, counts, places); });
    TensorSpec& spec = deck_.tensors.emplace_back(
        TensorSpec{settings.where,
                   name,
                   function,
                   settings.shape("size").value_or(Shape()),
                   {},
                   {settings.read("dtype", parse_dtype), settings.read("layout", parse_layout),
                    settings.read("memory_format", parse_memory_format)},
                   input.value_or(""),
                   factory.random ? fork_name_of(settings, name, counts, places) : std::nullopt,
                   settings.read("requires_grad", parse_bool).value_or(false),
                   stated_digest(settings, counts, places),
                   settings.text("name").value(),
                   product(counts)});
    read_arguments(settings, resolve, tables_.is_stored, spec);
    const char* source = is_like(function) ? "input" : "size";
    spec.lacks_size = factory.sized && settings.find(source) == nullptr;
    if (spec.lacks_size && spec.references.empty())
      fail(settings.where, function, " needs ", source);
    spec.attributes = settings.read("attributes", parse_attributes).value_or(Attributes());
    spec.spacing = read_grid(settings, tables_.top, "spacing");
    spec.origin = read_grid(settings, tables_.top, "origin");
    settings.read("pin_memory", parse_bool);  // a file has nothing to pin
    const auto device = settings.read("device", parse_device);
    if (device && deck_.io.device.value_or(*device) != *device) {
      fail(settings.find("device")->where, "a job runs on one device, and this one is on ",
           deck_.io.device.value_or(*device));
    }
    if (device) deck_.io.device = device;
  }

  std::optional<std::string> fork_name_of(const Settings& settings, const std::string& name,
                                          const Shape& counts, const Shape& places) {
    const Setting* setting = settings.find("stream");
    if (setting != nullptr && setting->is_bool && setting->text() == "false") return std::nullopt;
    if (setting != nullptr && setting->is_bool)
      fail(setting->where, "expected a name, or false for no fork");
    if (!row_of(deck_.engine).forks) {
      if (setting == nullptr) return std::nullopt;
      fail(setting->where, deck_.engine,
           " cannot fork: its tensors are calls in order on one generator");
    }
    if (setting == nullptr) return name;
    std::string stream =
        located(setting->where, [&] { return resolved(setting->text(), counts, places); });
    check_name(setting->where, stream, !counts.empty());
    return stream;
  }

  const DeckTables& tables_;
  Deck deck_;
  NameRegister names_;
  std::set<std::string> used_overrides_;
  double expanded_bytes_ = 0;
};

}  // namespace

Device parse_device(const std::string& text) {
  // Which GPU is for Kokkos to say, and it has not started yet.
  if (text.find(':') != std::string::npos && plain_name(text) != "cpu:0") {
    throw Error(
        "name the device without a number: each rank takes a GPU by its place on the node, or by "
        "--kokkos-device-id");
  }
  return {text};
}

Deck read_deck(const DeckTables& tables) { return DeckReader(tables).read(); }

}  // namespace kindling::detail

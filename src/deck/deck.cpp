// Turns a deck's tables into options and one specification for each tensor, with its ranges
// expanded.

#include "deck/deck.hpp"

#include <kindling/core/shape.hpp>
#include <regex>
#include <set>
#include <string>
#include <vector>

#include "core/display.hpp"
#include "core/error.hpp"
#include "core/shape.hpp"
#include "core/text.hpp"
#include "core/utility.hpp"
#include "deck/given_values.hpp"
#include "deck/input_files.hpp"
#include "deck/name_pattern.hpp"
#include "deck/tables.hpp"
#include "deck/value.hpp"
#include "factories/catalog.hpp"
#include "job/dimensions.hpp"
#include "job/options.hpp"
#include "job/tensor_names.hpp"
#include "random/engine.hpp"

namespace kindling::detail {
namespace {

int parse_compression(const std::string& text) {
  const std::string plain = plain_name(text);
  if (plain == "true" || plain == "deflate" || plain == "gzip") return 1;
  if (plain == "false" || plain == "none") return 0;
  if (plain.size() == 1 && plain[0] >= '0' && plain[0] <= '9') return plain[0] - '0';
  throw Error(concat("expected true, false or a level from 0 to 9, got ", in_quotes(text)));
}

/// Checks the options after each change, so that an error can name the line that caused it.
template <class Change>
void set_option(const RawTable& io, const std::string& key, WriteOptions& options,
                const Change& change) {
  const RawValue* setting = io.find(key);
  if (setting == nullptr) return;
  change();
  located(setting->where, [&] { on_behalf_of(key, [&] { check_options(options); }); });
}

WriteOptions read_io(const DeckTables& tables) {
  constexpr std::string_view keys[] = {
      "slab_size",       "chunks", "compression", "collective", "alignment", "sync",
      "write_constants", "grid",   "hints",       "method",     "files"};
  const RawTable& io = tables.io;
  io.require_only(keys);
  if (const RawValue* hints = io.find("hints")) fail(hints->where, "expected io.hints.KEY=VALUE");
  WriteOptions options;
  options.collective = io.read("collective", parse_bool).value_or(options.collective);
  options.sync = io.read("sync", parse_bool).value_or(options.sync);
  options.write_constants =
      io.read("write_constants", parse_bool).value_or(options.write_constants);
  options.compression = io.read("compression", parse_compression).value_or(0);
  options.grid = io.shape("grid").value_or(Shape());
  set_option(io, "slab_size", options,
             [&] { options.slab_bytes = io.read("slab_size", parse_bytes).value(); });
  set_option(io, "alignment", options,
             [&] { options.alignment = io.read("alignment", parse_bytes).value(); });
  set_option(io, "chunks", options, [&] {
    const RawValue& chunks = *io.find("chunks");
    const std::string word = chunks.is_list() ? "" : plain_name(io.text("chunks").value());
    if (word == "true" || word == "false") {
      options.chunked = word == "true";
    } else if (word != "auto") {
      options.chunks = io.shape("chunks").value();
    }
  });
  for (const auto& hint : tables.hints.by_key) {
    options.hints[hint.first] = located(hint.second.where, [&] { return hint.second.text(); });
  }
  set_option(io, "method", options,
             [&] { options.method = io.read("method", parse_method).value(); });
  set_option(io, "files", options, [&] { options.files = io.read("files", parse_files).value(); });
  return options;
}

/// Refuses text such as "0,5", which is a half in much of the world. A comma is surely a separator
/// only in brackets, or in a list of three or more values.
void refuse_decimal_commas(std::string_view text, bool is_bracketed) {
  static const std::regex integers(R"(([-+]?[0-9]+),([0-9]+([eE][-+]?[0-9]+)?))");
  const std::vector<std::string> runs = split(text, "x ");
  if (is_bracketed && text.find('x') == std::string_view::npos) return;
  for (std::string run : runs) {
    if (run.ends_with(',')) run.pop_back();
    std::smatch parts;
    if (run.size() > 100 || !std::regex_match(run, parts, integers)) continue;
    throw Error(concat(in_quotes(run), " may be one number or two; write ", parts[1], '.', parts[2],
                       " or ", parts[1], 'x', parts[2]));
  }
}

Scalar read_argument(const RawValue& setting, const Parameter& parameter) {
  const auto number = setting.number();
  if (number && parameter.kind == Parameter::Kind::real) return number->to<double>();
  return number && parameter.kind == Parameter::Kind::number ? *number
                                                             : parameter.parse(setting.text());
}

/// Splits text such as "3, 0.5", "[3, 0.5]" or "3x0.5".
std::vector<std::string> words_of_list(std::string_view text) {
  const bool is_bracketed =
      text.size() > 2 &&
      (text.starts_with('[') ? text.ends_with(']') : text.starts_with('(') && text.ends_with(')'));
  if (is_bracketed) text = text.substr(1, text.size() - 2);
  refuse_decimal_commas(text, is_bracketed);
  return split(text, ",x");
}

/// Reads one value for all axes, or one for each.
std::vector<double> read_list(const RawValue& setting, const Parameter& parameter) {
  return located(setting.where, [&] {
    const auto items = setting.node().is_string()
                           ? RawValue(setting.where, words_of_list(trimmed(setting.text()))).items()
                           : setting.items();
    if (items.empty()) throw Error("the list is empty");
    if (items.size() > max_rank)
      throw Error(concat("expected at most ", max_rank, " values, got ", items.size()));
    std::vector<double> values;
    values.reserve(items.size());
    for (const RawValue& item : items)
      values.push_back(read_argument(item, parameter).to<double>());
    return values;
  });
}

std::string_view function_of(const RawTable& settings) {
  static const std::vector<std::string_view> names = [] {
    std::vector all(function_names().begin(), function_names().end());
    all.push_back(given_values().name);
    return all;
  }();
  const auto found = settings.read(
      "factory", [](const std::string& text) { return names[find_name("factory", text, names)]; });
  if (found) return *found;
  for (const auto& [key, setting] : settings.by_key) {
    constexpr std::string_view wanted[] = {"factory", "alias"};
    if (key.starts_with("fa") || key.ends_with("ory") || key.starts_with("al"))
      fail(setting.where, unknown_name("key", key, wanted));
  }
  fail(settings.where, "the tensor has no factory, such as factory = \"randn\"");
}

/// Throws if a tensor's or an alias' table has a key that it cannot have.
void require_known_keys(const RawTable& settings) {
  if (settings.find("alias") != nullptr) {
    for (const auto& [key, setting] : settings.by_key) {
      if (key != "name" && key != "alias")
        fail(setting.where, "an alias is another name for its tensor, and has no other key");
    }
    return;
  }
  const std::string_view function = function_of(settings);
  const Factory& factory = factory_named(function);
  std::vector<std::string_view> keys = {
      "name",       "factory", "dtype",      "layout", "memory_format", "device", "requires_grad",
      "pin_memory", "digest",  "attributes", "origin", "dims",          "store"};
  if (factory.sized || factory.keeps_out_shape)
    keys.emplace_back(is_like(function) ? "input" : "size");
  if (factory.random) keys.emplace_back("stream");
  if (&factory == &given_values()) keys.emplace_back("values");
  for (const auto& parameter : factory.parameters) keys.push_back(parameter.name);
  if (std::ranges::count(keys, "spacing") == 0) keys.emplace_back("spacing");
  for (const char* key : {"seed", "engine", "card", "output"}) {
    if (const RawValue* setting = settings.find(key))
      fail(setting->where, "belongs at the top of the deck, before the first table");
  }
  if (const RawValue* setting = settings.find("shape"); setting != nullptr && factory.sized) {
    fail(setting->where, "unknown key 'shape'; did you mean 'size'?");
  }
  settings.require_only(keys);
}

/// Sets the spec's arguments and references. `resolve` fills in the ranges in a tensor's name.
void read_arguments(const RawTable& settings, FunctionRef<std::string(const std::string&)> resolve,
                    bool is_stored, TensorSpec& spec) {
  const auto& parameters = factory_named(spec.function).parameters;
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    const Parameter& parameter = parameters[p];
    const RawValue* setting = settings.find(std::string(parameter.name));
    if (setting == nullptr) {
      if (parameter.required()) fail(settings.where, spec.function, " needs ", parameter.name);
      spec.arguments[p] = parameter.fallback ? *parameter.fallback : spec.arguments[p - 1];
    } else if (parameter.or_else == Parameter::Or::one_per_axis) {
      spec.arguments.set(p, read_list(*setting, parameter));
    } else if (parameter.takes_tensor() && setting->is_list()) {
      spec.lists.emplace(p, read_given_values(*setting, std::nullopt, float64));
      if (spec.lists.at(p).numel() == 0) fail(setting->where, "the list is empty");
    } else {
      located(setting->where, [&] {
        const bool may_name = parameter.takes_tensor();
        if (may_name && setting->node().is_string() &&
            (is_stored || !parse_scalar(setting->text()))) {
          spec.references[p] = {setting->where, resolve(setting->text())};
          return;
        }
        spec.arguments[p] = read_argument(*setting, parameter);
        if (may_name && setting->is_quoted())
          spec.quoted_numbers.push_back({setting->where, setting->text()});
      });
    }
  }
}

Recipe read_values(const RawTable& settings, const TensorSpec& spec) {
  const RawValue* values = settings.find("values");
  if (values == nullptr) fail(settings.where, "tensor needs values");
  if (spec.options.layout.value_or(strided) != strided || spec.options.memory_format)
    fail(settings.where, "a tensor of listed values is strided and contiguous");
  return read_given_values(*values, settings.shape("size"), spec.options.dtype);
}

std::vector<double> read_reals(const RawValue& setting) {
  return read_list(setting, {"", Parameter::Kind::real});
}

hdf5::Dimension read_dimension(const RawValue& item) {
  const toml::table* table = item.node().as_table();
  if (table == nullptr && (!item.node().is_string() || is_digits(item.text())))
    throw Error("expected names, such as [\"z\", \"y\", \"x\"]; a tensor's extents are its size");
  if (table == nullptr) return std::string(trimmed(item.text()));
  const auto name = (*table)["name"].value_exact<std::string>();
  if (!name)
    throw Error("expected a dimension's name in its table, as in { name = \"x\", units = \"m\" }");
  toml::table attributes = *table;
  attributes.erase("name");
  return {*name, attributes_in(attributes)};
}

/// Reads a list of names or tables, or text such as "z,y,x".
std::vector<hdf5::Dimension> read_dims(const RawValue& setting) {
  return located(setting.where, [&] {
    std::vector<RawValue> items = setting.items();
    if (setting.node().is_string()) {
      std::string text = setting.text();
      if (text.find_first_of("{}\"'") != std::string::npos)
        throw Error("expected plain names, such as z,y,x, or else a list in TOML");
      std::erase_if(text, [](char letter) { return letter == '[' || letter == ']'; });
      items = RawValue(setting.where, split(text, text.find(',') == std::string::npos ? " " : ","))
                  .items();
    }
    std::vector<hdf5::Dimension> dims;
    std::ranges::transform(items, std::back_inserter(dims), read_dimension);
    check_dimensions(dims);
    for (const hdf5::Dimension& dim : dims) {
      if (find_invalid_utf8(dim.name) || !is_composed(dim.name))
        throw Error(concat(in_quotes(dim.name),
                           " is not in Unicode's normal form (NFC), which netCDF needs"));
    }
    return dims;
  });
}

/// Reads the key from the tensor's table, or else from the top of the deck.
template <class Value>
GridValues<Value> read_grid(const RawTable& settings, const RawTable& top, const std::string& key,
                            std::vector<Value> (*read)(const RawValue&)) {
  const RawValue* own = settings.find(key);
  const RawValue* setting = own != nullptr ? own : top.find(key);
  if (setting == nullptr) return {};
  return {setting->where, read(*setting), own == nullptr};
}

constexpr std::int64_t most_tensors = 100'000;

/// Reads the key `digest`. A list has a digest for each tensor that the name's ranges make.
std::optional<StatedDigest> stated_digest(const RawTable& settings, const Shape& counts,
                                          const Shape& places) {
  const RawValue* setting = settings.find("digest");
  if (setting == nullptr) return std::nullopt;
  const toml::array* list = setting->node().as_array();
  if (list != nullptr && std::ssize(*list) != product(counts))
    fail(setting->where, "the list has ", list->size(), ", and needs ", product(counts));
  const RawValue own =
      list != nullptr ? setting->item(dot(places, row_major_strides(counts))) : *setting;
  return StatedDigest{located(setting->where, [&] { return parse_digest(own.text()); }),
                      setting->is_override};
}

EngineOptions read_engine_options(const RawTable& top, Engine engine) {
  const auto state = row_of(engine).start(row_of(engine), 0);
  top.read("card", [&](const std::string& card) {
    if (card.empty()) throw Error("expected the name of a card, such as \"a100\"");
    state->configure({.card = card});
    return card;
  });
  return state->options();
}

/// About how many bytes the value takes in the deck that a file carries.
std::size_t written_size(const toml::node& node) {
  std::size_t size = node.is_string() ? node.as_string()->get().size() + 2 : 4;
  if (const auto* list = node.as_array()) {
    for (const toml::node& item : *list) size += written_size(item);
  } else if (const auto* table = node.as_table()) {
    for (const auto& [key, item] : *table) size += key.length() + written_size(item);
  }
  return size;
}

class DeckReader {
 public:
  explicit DeckReader(const DeckTables& tables) : tables_(tables) {}

  Deck read() {
    constexpr std::string_view keys[] = {"seed",   "engine",  "card",   "output", "device",
                                         "digest", "spacing", "origin", "dims",   "attributes",
                                         "inputs", "io",      "tensor"};
    if (const RawValue* setting = tables_.top.find("store"))
      fail(setting->where, "belongs in a tensor's table");
    tables_.top.require_only(keys);
    for (const char* key : {"io", "tensor"}) {
      if (const RawValue* setting = tables_.top.find(key))
        fail(setting->where, "is a table; name a key inside it");
    }
    deck_.seed = tables_.top.read("seed", parse_seed).value_or(0);
    deck_.engine = tables_.top.read("engine", parse_engine).value_or(Engine::xorshift64);
    deck_.engine_options = read_engine_options(tables_.top, deck_.engine);
    deck_.output = tables_.top.text("output");
    deck_.digest = stated_digest(tables_.top, {}, {});
    deck_.io = read_io(tables_);
    deck_.io.device = tables_.top.read("device", parse_device);
    if (const RawValue* attributes = tables_.top.find("attributes")) {
      located(attributes->where,
              [&] { check_file_attributes(deck_.io.attributes = read_attributes(*attributes)); });
    }
    if (const RawValue* inputs = tables_.top.find("inputs"))
      deck_.inputs = read_expected_inputs(*inputs);
    if (tables_.tensors.empty()) fail(tables_.top.where, "the deck has no [[tensor]]");
    for (const RawTable& settings : tables_.tensors) expand(settings);
    for (const auto& [name, settings] : tables_.overrides) {
      if (used_overrides_.contains(name)) continue;
      std::vector<std::string_view> names;
      names.reserve(deck_.tensors.size());
      for (const TensorSpec& tensor : deck_.tensors) names.emplace_back(tensor.name);
      fail(settings.where, unknown_name("tensor", name, names));
    }
    if (!deck_.tensors.empty() && std::ranges::none_of(deck_.tensors, &TensorSpec::is_stored))
      fail(tables_.top.where, "every tensor has store = false, which leaves nothing to make");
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

  /// It checks the size before the ranges are expanded, since expanding a huge deck would take too
  /// long.
  void require_room_for(const RawTable& settings, double count) {
    for (const auto& [key, setting] : settings.by_key) {
      if (key != "digest")
        expanded_bytes_ += count * static_cast<double>(written_size(setting.node()));
    }
    if (expanded_bytes_ > largest_stored_deck && !tables_.is_stored)
      fail(settings.where, "with its ranges expanded, a deck may have 1 GiB at most");
  }

  std::string resolved(const std::string& text, const Shape& counts, const Shape& places) const {
    return tables_.is_stored ? text : in_step(text, counts, places);
  }

  RawTable overridden(RawTable settings, const std::string& name) {
    const auto found = tables_.overrides.find(name);
    if (found == tables_.overrides.end()) return settings;
    used_overrides_.insert(name);
    for (const auto& [key, setting] : found->second.by_key) settings.set(key, setting);
    return settings;
  }

  void expand(const RawTable& given) {
    const RawTable settings = overridden(given, given.text("name").value_or(""));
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
        const RawTable own = overridden(settings, name);
        require_known_keys(own);
        add(own, name, pattern->counts(), places);
      }
    }
  }

  void add(const RawTable& settings, const std::string& name, const Shape& counts,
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
    if (&factory == &given_values()) spec.values = read_values(settings, spec);
    if (spec.lacks_size && spec.references.empty() && spec.lists.empty() && !spec.values)
      fail(settings.where, function, " needs ", source);
    if (const RawValue* attributes = settings.find("attributes"))
      spec.attributes = located(attributes->where, [&] { return read_attributes(*attributes); });
    spec.spacing = read_grid(settings, tables_.top, "spacing", read_reals);
    spec.origin = read_grid(settings, tables_.top, "origin", read_reals);
    spec.dims = read_grid(settings, tables_.top, "dims", read_dims);
    spec.is_stored = settings.read("store", parse_bool).value_or(true);
    if (!spec.is_stored && spec.digest && !settings.find("store")->is_override)
      fail(settings.find("digest")->where, "a tensor with store = false has no digest");
    settings.read("pin_memory", parse_bool);  // a file has nothing to pin
    const auto device = settings.read("device", parse_device);
    if (device && deck_.io.device.value_or(*device) != *device) {
      fail(settings.find("device")->where, "a job runs on one device, and this one is on ",
           deck_.io.device.value_or(*device));
    }
    if (device) deck_.io.device = device;
  }

  std::optional<std::string> fork_name_of(const RawTable& settings, const std::string& name,
                                          const Shape& counts, const Shape& places) {
    const RawValue* setting = settings.find("stream");
    if (setting != nullptr && setting->node().is_boolean()) {
      if (setting->text() == "false") return std::nullopt;
      fail(setting->where, "expected a name, or false for no fork");
    }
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

Deck read_deck(const DeckTables& tables) { return DeckReader(tables).read(); }

}  // namespace kindling::detail

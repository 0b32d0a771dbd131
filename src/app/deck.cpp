#include "app/deck.hpp"

#include <set>

#include "app/name_ranges.hpp"
#include "core/strides.hpp"
#include "factories/table.hpp"
#include "io/schedule.hpp"

namespace kindling::app {
namespace {

constexpr std::int64_t most_tensors = 100'000;

Device parse_device(const std::string& text) {
  // Which GPU is for Kokkos to say, and it has not started yet.
  if (text.find(':') != std::string::npos && detail::plain_name(text) != "cpu:0") {
    throw Error(
        "name the device without a number: each rank takes a GPU by its place on the node, or by "
        "--kokkos-device-id");
  }
  return {text};
}

int parse_compression(const std::string& text) {
  const std::string plain = detail::plain_name(text);
  if (plain == "true" || plain == "deflate" || plain == "gzip") return 1;
  if (plain == "false" || plain == "none") return 0;
  if (plain.size() == 1 && plain[0] >= '0' && plain[0] <= '9') return plain[0] - '0';
  throw Error(concat("expected true, false or a level from 0 to 9, got ", in_quotes(text)));
}

/// Checks one setting by itself, so that its error can name its line.
template <class Change>
void set_option(const Fields& io, const std::string& key, hdf5::WriteOptions& options,
                const Change& change) {
  const Field* field = io.find(key);
  if (field == nullptr) return;
  change();
  located(field->where, [&] { detail::check_options(options); });
}

hdf5::WriteOptions read_io(const RawDeck& raw) {
  constexpr std::string_view keys[] = {"slab_size",       "chunks",    "compression",
                                       "collective",      "alignment", "sync",
                                       "write_constants", "grid",      "hints"};
  const Fields& io = raw.io;
  io.require_only(keys);
  if (const Field* hints = io.find("hints")) fail(hints->where, "expected io.hints.KEY=VALUE");
  hdf5::WriteOptions options;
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
    const Field& chunks = *io.find("chunks");
    const std::string word = chunks.is_list ? "" : detail::plain_name(chunks.text());
    if (word == "true" || word == "false") {
      options.chunked = word == "true";
    } else if (word != "auto") {
      options.chunks = io.shape("chunks").value();
    }
  });
  for (const auto& hint : raw.hints) {
    options.hints[hint.first] = located(hint.second.where, [&] { return hint.second.text(); });
  }
  return options;
}

std::string_view function_of(const Fields& fields) {
  const auto names = detail::function_names();
  const auto found = fields.read("factory", [&](const std::string& text) {
    return names[detail::find_name("factory", text, names)];
  });
  if (found) return *found;
  for (const auto& [key, field] : fields.by_key) {
    constexpr std::string_view wanted[] = {"factory"};
    if (key.starts_with("fa") || key.ends_with("ory"))
      fail(field.where, detail::unknown_name("key", key, wanted));
  }
  fail(fields.where, "the tensor has no factory, such as factory = \"randn\"");
}

void require_known_keys(const Fields& fields, std::string_view function) {
  const detail::Factory& factory = detail::factory_named(function);
  std::vector<std::string_view> keys = {"name",          "factory", "dtype",         "layout",
                                        "memory_format", "device",  "requires_grad", "pin_memory"};
  if (factory.sized) keys.emplace_back(detail::is_like(function) ? "input" : "size");
  if (factory.random) keys.emplace_back("stream");
  for (const auto& parameter : factory.parameters) keys.push_back(parameter.name);
  for (const char* key : {"seed", "engine", "output"}) {
    if (const Field* field = fields.find(key))
      fail(field->where, "belongs at the top of the deck, before the first table");
  }
  if (const Field* field = fields.find("shape"); field != nullptr && factory.sized) {
    fail(field->where, "unknown key 'shape'; did you mean 'size'?");
  }
  fields.require_only(keys);
}

detail::Arguments read_arguments(const Fields& fields, std::string_view function) {
  const auto& parameters = detail::factory_named(function).parameters;
  detail::Arguments arguments;
  for (std::size_t p = 0; p < parameters.size(); ++p) {
    const auto& parameter = parameters[p];
    const auto given = fields.read(std::string(parameter.name),
                                   [&](const std::string& text) { return parameter.parse(text); });
    if (!given && parameter.required()) fail(fields.where, function, " needs ", parameter.name);
    arguments[p] = given ? *given : parameter.fallback ? *parameter.fallback : arguments[p - 1];
  }
  return arguments;
}

/// A name's bytes choose its values, and "ö" has two spellings that look alike.
void require_composed(const std::string& name) {
  for (std::size_t at = 0; at < name.size(); ++at) {
    const std::string_view rest = std::string_view(name).substr(at);
    const bool is_accent = rest >= "\u0300" && rest < "\u0370";
    const bool is_kana_mark = rest.starts_with("\u3099") || rest.starts_with("\u309a");
    const bool is_jamo_vowel = rest >= "\u1161" && rest < "\u1176";
    if (is_accent || is_kana_mark || is_jamo_vowel) {
      throw Error(concat(
          in_quotes(name),
          " has a letter in two pieces (Unicode NFD), which would give other values than the "
          "same name typed whole; type it again, or save the deck as NFC"));
    }
  }
}

/// The value of `input` or `stream`, whose ranges advance with the name's.
std::optional<std::string> in_step(const Fields& fields, const std::string& key,
                                   const Shape& counts, const Shape& places) {
  return fields.read(key, [&](const std::string& text) {
    if (key == "stream") require_composed(text);
    const NamePattern pattern(text);
    const Shape& own = pattern.counts();
    if (own.size() > counts.size() || !std::equal(own.begin(), own.end(), counts.begin())) {
      throw Error(concat("its ranges have ", own, " numbers, but the name's have ", counts));
    }
    return pattern.at(places);
  });
}

class DeckReader {
 public:
  explicit DeckReader(const RawDeck& raw) : raw_(raw) {}

  Deck read() {
    constexpr std::string_view keys[] = {"seed", "engine", "output", "device", "io", "tensor"};
    raw_.top.require_only(keys);
    for (const char* key : {"io", "tensor"}) {
      if (const Field* field = raw_.top.find(key))
        fail(field->where, "is a table; name a key inside it");
    }
    deck_.seed = raw_.top.read("seed", parse_seed).value_or(0);
    deck_.engine = raw_.top.read("engine", parse_engine).value_or(Engine::xorshift64);
    deck_.output = raw_.top.text("output");
    deck_.io = read_io(raw_);
    deck_.io.device = raw_.top.read("device", parse_device);
    if (raw_.tensors.empty()) fail(raw_.top.where, "the deck has no [[tensor]]");
    for (const Fields& fields : raw_.tensors) expand(fields);
    for (const auto& [name, fields] : raw_.overrides) {
      if (used_overrides_.contains(name)) continue;
      std::vector<std::string_view> names;
      names.reserve(deck_.tensors.size());
      for (const TensorSpec& tensor : deck_.tensors) names.emplace_back(tensor.name);
      fail(fields.where, detail::unknown_name("tensor", name, names));
    }
    return std::move(deck_);
  }

 private:
  Fields overridden(Fields fields, const std::string& name) {
    const auto found = raw_.overrides.find(name);
    if (found == raw_.overrides.end()) return fields;
    used_overrides_.insert(name);
    for (const auto& [key, field] : found->second.by_key) fields.by_key[key] = field;
    return fields;
  }

  void expand(const Fields& given) {
    const Fields fields = overridden(given, given.text("name").value_or(""));
    require_known_keys(fields, function_of(fields));
    const auto pattern = fields.read(
        "name", [](const std::string& text) { return NamePattern(std::string(trimmed(text))); });
    if (!pattern) fail(fields.where, "the tensor has no name");
    double count = 1;
    for (const std::int64_t each : pattern->counts()) count *= static_cast<double>(each);
    if (count > static_cast<double>(most_tensors - std::ssize(deck_.tensors))) {
      fail(fields.find("name")->where, "a deck may have ", most_tensors, " tensors at most");
    }
    for (std::int64_t i = 0; i < static_cast<std::int64_t>(count); ++i) {
      const Shape places = detail::unravel(i, pattern->counts());
      const std::string name = located(fields.find("name")->where, [&] {
        std::string checked = detail::checked_name(pattern->at(places));
        if (find_invalid_utf8(checked) != std::string::npos) throw Error("the name is not UTF-8");
        require_composed(checked);
        names_.add(checked);
        return checked;
      });
      if (pattern->counts().empty() || !raw_.overrides.contains(name)) {
        add(fields, name, pattern->counts(), places);
      } else {
        const Fields own = overridden(fields, name);
        require_known_keys(own, function_of(own));
        add(own, name, pattern->counts(), places);
      }
    }
  }

  void add(const Fields& fields, const std::string& name, const Shape& counts,
           const Shape& places) {
    const std::string_view function = function_of(fields);
    const detail::Factory& factory = detail::factory_named(function);
    const char* source = detail::is_like(function) ? "input" : "size";
    if (factory.sized && fields.find(source) == nullptr)
      fail(fields.where, function, " needs ", source);
    deck_.tensors.push_back(
        {fields.where,
         name,
         function,
         fields.shape("size").value_or(Shape()),
         read_arguments(fields, function),
         {fields.read("dtype", parse_dtype), fields.read("layout", parse_layout),
          fields.read("memory_format", parse_memory_format)},
         in_step(fields, "input", counts, places).value_or(""),
         factory.random ? stream_of(fields, name, counts, places) : std::nullopt,
         fields.read("requires_grad", parse_bool).value_or(false)});
    fields.read("pin_memory", parse_bool);  // a file has nothing to pin
    const auto device = fields.read("device", parse_device);
    if (device && deck_.io.device.value_or(*device) != *device) {
      fail(fields.find("device")->where, "a job runs on one device, and this one is on ",
           deck_.io.device.value_or(*device));
    }
    if (device) deck_.io.device = device;
  }

  std::optional<std::string> stream_of(const Fields& fields, const std::string& name,
                                       const Shape& counts, const Shape& places) const {
    const Field* field = fields.find("stream");
    if (field != nullptr && field->is_bool && field->text() == "false") return std::nullopt;
    if (field != nullptr && field->is_bool)
      fail(field->where, "expected a name, or false for no fork");
    if (deck_.engine != Engine::mt19937)
      return in_step(fields, "stream", counts, places).value_or(name);
    if (field != nullptr)
      fail(field->where, "mt19937 cannot fork: its tensors are calls in order on one generator");
    return std::nullopt;
  }

  const RawDeck& raw_;
  Deck deck_;
  detail::NameRegister names_;
  std::set<std::string> used_overrides_;
};

}  // namespace

Deck read_deck(const RawDeck& raw) { return DeckReader(raw).read(); }

}  // namespace kindling::app

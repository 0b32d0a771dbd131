// Reads and checks the keys of [io].

#include "deck/io_table.hpp"

#include "base/names.hpp"
#include "deck/typed_values.hpp"

namespace kindling::detail {
namespace {

int parse_compression(const std::string& text) {
  const std::string plain = plain_name(text);
  if (plain == "true" || plain == "deflate" || plain == "gzip") return 1;
  if (plain == "false" || plain == "none") return 0;
  if (plain.size() == 1 && plain[0] >= '0' && plain[0] <= '9') return plain[0] - '0';
  throw Error(concat("expected true, false or a level from 0 to 9, got ", in_quotes(text)));
}

/// Checks one setting by itself, so that its error can name its line.
template <class Change>
void set_option(const Settings& io, const std::string& key, WriteOptions& options,
                const Change& change) {
  const Setting* setting = io.find(key);
  if (setting == nullptr) return;
  change();
  located(setting->where, [&] { on_behalf_of(key, [&] { check_options(options); }); });
}

}  // namespace

WriteOptions read_io(const DeckTables& tables) {
  constexpr std::string_view keys[] = {"slab_size",       "chunks",    "compression",
                                       "collective",      "alignment", "sync",
                                       "write_constants", "grid",      "hints"};
  const Settings& io = tables.io;
  io.require_only(keys);
  if (const Setting* hints = io.find("hints")) fail(hints->where, "expected io.hints.KEY=VALUE");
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
    const Setting& chunks = *io.find("chunks");
    const std::string word = chunks.is_list ? "" : plain_name(chunks.text());
    if (word == "true" || word == "false") {
      options.chunked = word == "true";
    } else if (word != "auto") {
      options.chunks = io.shape("chunks").value();
    }
  });
  for (const auto& hint : tables.hints) {
    options.hints[hint.first] = located(hint.second.where, [&] { return hint.second.text(); });
  }
  return options;
}

}  // namespace kindling::detail

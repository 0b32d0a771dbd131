#pragma once

// A value as a person gave it, in a deck or on the command line, and the ways to read one.

#include <kindling/core/shape.hpp>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "app/text.hpp"

namespace kindling::app {

struct Field {
  /// "deck.toml:12", or the flag.
  std::string where;
  /// One value, or those of a list.
  std::vector<std::string> items;
  bool is_list = false;
  /// True for TOML's own `true` and `false`, as opposed to text that reads so.
  bool is_bool = false;

  /// Throws if it is a list.
  const std::string& text() const;
};

/// Runs `read`, putting `where` before the message of any error in the input.
template <class Reader>
auto located(const std::string& where, const Reader& read) {
  try {
    return read();
  } catch (const SystemError&) {
    throw;
  } catch (const Error& error) {
    fail(where, error.what());
  }
}

/// The fields of one table, by their plain names.
struct Fields {
  std::string where;
  std::map<std::string, Field> by_key{};

  const Field* find(const std::string& key) const;
  /// Names the nearest valid key if there is another.
  void require_only(std::span<const std::string_view> valid) const;

  /// parse(text) of the field, if it is there.
  template <class Parser>
  auto read(const std::string& key, const Parser& parse) const
      -> std::optional<decltype(parse(std::string()))> {
    const Field* field = find(key);
    if (field == nullptr) return std::nullopt;
    return located(field->where, [&] { return parse(field->text()); });
  }
  std::optional<std::string> text(const std::string& key) const;
  /// [8, 8], 8, "8x8" or [1e6, 64].
  std::optional<Shape> shape(const std::string& key) const;
};

std::int64_t parse_integer(const std::string& text);
bool parse_bool(const std::string& text);
/// Nothing for "random". A negative seed is taken modulo 2^64, as in PyTorch.
std::optional<std::uint64_t> parse_seed(const std::string& text);
/// 4194304, "4MiB" or "4 MB".
std::int64_t parse_bytes(const std::string& text);
/// "55m" or "1h30m". A bare number is refused, since Slurm would read minutes and others seconds.
double parse_duration(const std::string& text);

}  // namespace kindling::app

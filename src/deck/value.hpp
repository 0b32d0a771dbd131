// A value as a user gave it, in a deck or on the command line, and the ways to read one.

#pragma once

#include <toml++/toml.h>

#include <cstdint>
#include <kindling/core/device.hpp>
#include <kindling/core/scalar.hpp>
#include <kindling/core/shape.hpp>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "backend/simd.hpp"
#include "core/error.hpp"
#include "job/description.hpp"
#include "job/options.hpp"

namespace kindling::detail {

/// A value that has not been checked yet. It is a deck's TOML node, and a flag becomes a string
/// node.
class RawValue {
 public:
  /// The node must belong to `document`.
  RawValue(std::string place, const std::shared_ptr<const toml::node>& document,
           const toml::node& node)
      : where(std::move(place)), node_(document, &node) {}
  /// From words of the command line, which may stand for a number or for text.
  RawValue(std::string place, const std::string& word);
  RawValue(std::string place, const std::vector<std::string>& words);

  /// "deck.toml:12: KEY", or the flag.
  std::string where;
  /// Whether it comes from --set.
  bool is_override = false;

  const toml::node& node() const { return *node_; }
  bool is_list() const { return node_->is_array(); }
  /// Whether the user wrote it as a TOML string.
  bool is_quoted() const { return node_->is_string() && !is_word_; }
  /// Of a list.
  RawValue item(std::size_t index) const;
  /// The items of a list, or else the value itself.
  std::vector<RawValue> items() const;
  /// Its value, if it is a TOML integer or float.
  std::optional<Scalar> number() const;
  /// A string's content, or the spelling of a number, true or false. It throws for anything else.
  std::string text() const;

 private:
  std::shared_ptr<const toml::node> node_;
  bool is_word_ = false;
};

/// The values of one table of a deck, or a command's flags, by their plain names.
struct RawTable {
  std::string where;
  std::map<std::string, RawValue> by_key{};

  void set(const std::string& key, RawValue value) {
    by_key.insert_or_assign(key, std::move(value));
  }
  const RawValue* find(const std::string& key) const;
  /// Throws if it has another key, and names the nearest valid one.
  void require_only(std::span<const std::string_view> valid) const;

  /// Gives parse(text) of the value, if it is there.
  template <class Parser>
  auto read(const std::string& key, const Parser& parse) const
      -> std::optional<decltype(parse(std::string()))> {
    const RawValue* setting = find(key);
    if (setting == nullptr) return std::nullopt;
    return located(setting->where, [&] { return parse(setting->text()); });
  }
  std::optional<std::string> text(const std::string& key) const;
  /// Reads [8, 8], 8, "8x8" or [1e6, 64].
  std::optional<Shape> shape(const std::string& key) const;
};

/// From a table such as { units = "m" }. Each attribute has the type of its TOML value.
Attributes attributes_in(const toml::table& table);
/// The same table as TOML.
std::string attributes_text(const Attributes& attributes);
/// The text as a basic string of TOML.
std::string toml_string(std::string_view text);

// Each of these reads a word, and throws what it expected.

bool parse_bool(const std::string& text);
/// It gives nothing for "random". A negative seed is taken modulo 2^64, as in PyTorch.
std::optional<std::uint64_t> parse_seed(const std::string& text);
std::int64_t parse_positive(const std::string& text);
/// Sixteen hexadecimal digits, in any case and perhaps after "0x".
std::uint64_t parse_digest(const std::string& text);
/// 4194304, "4MiB" or "4 MB".
std::int64_t parse_bytes(const std::string& text);
/// "55m", "1h30m" or "01:30:00". A bare number is refused, since Slurm would read minutes and
/// others seconds.
double parse_duration(const std::string& text);

/// Reads a device's name from a deck or a flag, before Kokkos has started.
Device parse_device(const std::string& text);
Kernels parse_kernels(const std::string& text);
Method parse_method(const std::string& text);
/// A number, "node" or "rank", as for WriteOptions::files.
std::int64_t parse_files(const std::string& text);

/// Reads words such as "8", "8x8", "[8, 8]" or "(8," and "8)". It throws if they are ambiguous.
Shape parse_sizes(const std::vector<std::string>& words);

}  // namespace kindling::detail

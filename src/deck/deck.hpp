// A deck, once every value in it has been read.

#pragma once

#include <kindling/factories/call.hpp>
#include <optional>
#include <string>
#include <vector>

#include "deck/tables.hpp"
#include "job/description.hpp"
#include "job/options.hpp"

namespace kindling::detail {

/// What a digest should come to.
struct StatedDigest {
  std::uint64_t value;
  /// By --set, and so of the values as the command line has them.
  bool is_override;
};

/// Another tensor of the deck.
struct Reference {
  std::string where;
  std::string name;
};

/// A spacing or an origin.
struct GridSetting {
  std::string where{};
  std::vector<double> values{};
  /// From the top of the deck, and so only for the tensors that it suits.
  bool is_shared = false;
};

struct TensorSpec {
  std::string where;
  std::string name;
  std::string_view function;
  Shape sizes;
  Arguments arguments;
  recipe::Options options;
  /// Of a `_like` form: another tensor's name, or "FILE:DATASET".
  std::string input;
  /// What the seed's generator is forked by: the key `stream`, or else the name.
  /// Without one, the tensor is its first call.
  std::optional<std::string> fork_name;
  bool requires_grad = false;
  std::optional<StatedDigest> digest{};
  /// The name with its ranges, and how many tensors they make.
  std::string pattern{};
  std::int64_t pattern_count = 1;
  /// The parameters that name another tensor, by their places.
  std::map<std::size_t, Reference> references{};
  /// Those that are numbers in quotes, which could be meant as names.
  std::vector<Reference> quoted_numbers{};
  /// Whether it takes its size from those that name one.
  bool lacks_size = false;
  Attributes attributes{};
  GridSetting spacing{};
  GridSetting origin{};
};

struct AliasSpec {
  std::string name;
  Reference target;
};

/// What to make, from a deck or from a subcommand's flags.
struct Deck {
  /// Nothing means that one is to be drawn.
  std::optional<std::uint64_t> seed;
  Engine engine = Engine::xorshift64;
  EngineOptions engine_options;
  std::optional<std::string> output;
  /// Of the whole job.
  std::optional<StatedDigest> digest;
  WriteOptions io;
  std::vector<TensorSpec> tensors;
  std::vector<AliasSpec> aliases;
  /// Why no new job may be made of it, though a file of release 1.1.0 may carry it.
  std::optional<std::string> refusal;
};

/// Reads every value, expands the ranges, and checks the names.
Deck read_deck(const DeckTables& tables);

}  // namespace kindling::detail

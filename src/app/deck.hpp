#pragma once

#include <kindling/hdf5.hpp>
#include <optional>
#include <string>
#include <vector>

#include "app/deck_toml.hpp"

namespace kindling::app {

struct TensorSpec {
  std::string where;
  std::string name;
  std::string_view function;
  Shape sizes;
  detail::Arguments arguments;
  recipe::Options options;
  /// Of a `_like` form: another tensor's name, or "FILE:DATASET".
  std::string input;
  /// What the seed's generator is forked by. Without one, the tensor is its first call.
  std::optional<std::string> stream;
  bool requires_grad = false;
};

/// What to make, from a deck or from a subcommand's flags.
struct Deck {
  /// Nothing means that one is to be drawn.
  std::optional<std::uint64_t> seed;
  Engine engine = Engine::xorshift64;
  std::optional<std::string> output;
  hdf5::WriteOptions io;
  std::vector<TensorSpec> tensors;
};

/// Reads every value, expands the ranges, and checks the names.
Deck read_deck(const RawDeck& raw);

}  // namespace kindling::app

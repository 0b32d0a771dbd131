#pragma once

#include "app/deck.hpp"

namespace kindling::app {

struct Recipes {
  std::vector<hdf5::Item> items;
  /// A deck of just what determines the values, with ranges, inputs and defaults filled in.
  std::string canonical_deck;
  /// The files that `_like` forms took their input from.
  std::vector<std::string> input_files;
};

Recipes make_recipes(const Deck& deck, std::uint64_t seed);

/// The seed in the deck that a file carries, if Kindling's program wrote it.
std::optional<std::uint64_t> recorded_seed(const std::string& path);

/// The tensors that a file's own deck lists and the file lacks.
std::vector<std::string> missing_tensors(const std::string& path);

}  // namespace kindling::app

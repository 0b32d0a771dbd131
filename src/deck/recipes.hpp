// From a deck to its recipes.

#pragma once

#include <kindling/io/item.hpp>

#include "deck/deck.hpp"

namespace kindling::detail {

struct Recipes {
  std::vector<hdf5::Item> items;
  /// The files that `_like` forms took their input from.
  std::vector<std::string> input_files;
  /// As a Deck's.
  std::vector<std::string> notes;
};

Recipes make_recipes(const Deck& deck, std::uint64_t seed);

}  // namespace kindling::detail

// The deck that a file carries.

#pragma once

#include <kindling/io/item.hpp>

#include "deck/deck.hpp"

namespace kindling::detail {

/// A deck of just what determines the values, with ranges, inputs and defaults filled in.
std::string deck_to_store(const Deck& deck, std::uint64_t seed,
                          const std::vector<hdf5::Item>& items);

/// The seed in the deck that a file carries, if Kindling's program wrote it.
std::optional<std::uint64_t> recorded_seed(const std::string& path);

/// The tensors that a file's own deck lists and the file lacks.
std::vector<std::string> missing_tensors(const std::string& path);

}  // namespace kindling::detail

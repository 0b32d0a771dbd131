// How a deck's tensors name one another.

#pragma once

#include "deck/deck.hpp"

namespace kindling::detail {

class References {
 public:
  /// Throws for an alias that leads to no tensor.
  explicit References(const Deck& deck);

  /// The place of the tensor that has this name or alias.
  std::optional<std::size_t> find(const std::string& name) const;
  /// The same, or an error that says what else `wanted` may be.
  std::size_t place_of(const Reference& reference, std::string_view wanted = "") const;
  std::vector<std::string_view> names() const;

  /// All tensors, each after those that it names. Throws for a cycle.
  std::vector<std::size_t> inputs_first() const;

 private:
  std::vector<std::size_t> inputs_of(const TensorSpec& spec) const;

  const std::vector<TensorSpec>& specs_;
  std::map<std::string, std::size_t> places_;
};

}  // namespace kindling::detail

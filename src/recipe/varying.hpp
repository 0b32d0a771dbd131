// A distribution whose parameters differ from element to element.

#pragma once

#include <kindling/recipe/recipe.hpp>
#include <optional>

#include "fill/destination.hpp"
#include "random/key.hpp"

namespace kindling::detail {

/// One of its parameters, and the values that this may take.
struct Term {
  std::string_view name;
  double number = 0;
  std::optional<Recipe> recipe{};
  double least = 0;
  double greatest = 0;
  /// The result's dtype, if that is what limits the range.
  std::optional<DType> limited_by{};

  /// Throws for a value that is out of that range.
  [[noreturn]] void refuse(std::string_view function, double value) const;
};

struct Varying {
  enum class Kind : std::uint8_t { normal, log_normal, bernoulli, poisson };

  Kind kind;
  /// For messages.
  std::string_view factory;
  /// The mean, chance or rate, and the deviation.
  Term first;
  Term second{};
  /// Of the standard values.
  DType standard_dtype = float32;
  /// Of a bernoulli: whether it has no elements.
  bool is_empty = false;
};

// In varying_kernels.cpp.

/// Throws unless all of the memory is in the term's range. It waits for a GPU.
void require_in_range(std::string_view function, const Term& term, Executor executor,
                      const Memory& values);

/// What a box is made from, each with the box's sizes. A term that is a number has no data.
struct Ingredients {
  Memory standard;
  Memory first;
  Memory second;
  Key key;
};

void combine(const Varying& varying, const Ingredients& from, const Destination& to);

}  // namespace kindling::detail

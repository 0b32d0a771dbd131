// A recipe's content.

#pragma once

#include <memory>
#include <optional>

#include "recipe/factory.hpp"
#include "recipe/source.hpp"

namespace kindling::detail {

/// A checked call of a factory, and the source that it chose.
struct Plan : Arrangement {
  /// What the caller called, for messages.
  std::string_view function;
  const Factory* factory = nullptr;
  Arguments arguments{};
  Layout layout = strided;
  /// As the call's.
  bool from_file = false;
  std::unique_ptr<Source> source;
  /// How many recipes it is made of: itself, and its inputs as often as they are used.
  int recipes = 1;
  static constexpr int most_recipes = 64;

  /// Has the source take what it needs from the generator, if that can give it.
  void bind(const Generator& generator);
};

/// Applies the factory's rules. Throws for a bad argument, and touches no generator.
Plan make_plan(const Factory& factory, const Call& call, std::optional<DType> dtype, Layout layout,
               std::optional<MemoryFormat> memory_format);

}  // namespace kindling::detail

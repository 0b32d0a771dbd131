#pragma once

// The one list of factories. The C++ functions, recipes, decks and subcommands all go through it.

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "factories/plan.hpp"

namespace kindling::detail {

struct Parameter {
  enum class Kind : std::uint8_t { integer, real, number, choice };

  std::string_view name;
  Kind kind;
  std::optional<Scalar> fallback{};
  /// Without a value it repeats the parameter before it.
  bool repeats_previous = false;
  /// The argument of a choice is its place in this list.
  std::span<const std::string_view> choices{};

  bool required() const { return !fallback && !repeats_previous; }
  /// Reads a value that a person typed. Throws what was expected.
  Scalar parse(std::string_view text) const;
  std::string text_of(const Scalar& argument) const;
};

struct Factory {
  std::string_view name;
  std::string_view summary;
  std::vector<Parameter> parameters{};
  /// Checks the plan's arguments and dtype, and sets its values and, unless `sized`, its sizes.
  void (*rule)(Plan&) = nullptr;
  DType (*default_dtype)(const Arguments&) = [](const Arguments&) { return get_default_dtype(); };
  bool sized = true;
  bool random = false;
  bool has_like = false;
  bool sparse = false;
};

const std::vector<Factory>& factories();

/// The row for "zeros" or "zeros_like".
const Factory& factory_named(std::string_view function);

/// Every function's name, the `_like` forms included. They live as long as the program.
std::span<const std::string_view> function_names();

inline bool is_like(std::string_view function) { return function.ends_with("_like"); }

}  // namespace kindling::detail

// What a factory is: named parameters, and a rule that chooses a source.

#pragma once

#include <kindling/recipe/call.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kindling::detail {

struct Plan;

struct Parameter {
  enum class Kind : std::uint8_t { integer, real, number, choice, truth };
  /// What it may be besides one value.
  enum class Or : std::uint8_t { nothing, tensor, one_an_axis };

  std::string_view name;
  Kind kind;
  std::optional<Scalar> fallback{};
  /// Without a value it repeats the parameter before it.
  bool repeats_previous = false;
  /// The argument of a choice is its place in this list.
  std::span<const std::string_view> choices{};
  /// Other names for the first choice.
  std::span<const std::string_view> same_as_first{};
  Or or_else = Or::nothing;

  bool required() const { return !fallback && !repeats_previous; }
  /// Reads a value that a person typed. Throws what was expected.
  Scalar parse(std::string_view text) const;
  std::string text_of(const Scalar& argument) const;
  /// The same two for one that has a value for each axis.
  std::vector<double> parse_list(const std::vector<std::string>& texts) const;
  std::string text_of(const std::vector<double>& values) const;
};

struct Factory {
  std::string_view name;
  std::string_view summary{};
  std::vector<Parameter> parameters{};
  /// Checks the plan's arguments and dtype, and sets its source and, unless `sized`, its sizes.
  void (*rule)(Plan&) = nullptr;
  DType (*default_dtype)(const Arguments&) = [](const Arguments&) { return get_default_dtype(); };
  bool sized = true;
  bool random = false;
  bool has_like = false;
  bool sparse = false;
  /// Whether an `out`, or a deck's size, that has the right number of elements gives the shape.
  bool keeps_out_shape = false;
};

}  // namespace kindling::detail

// The ranges in a deck's names.

#pragma once

#include <cstdint>
#include <kindling/core/shape.hpp>
#include <string>
#include <vector>

namespace kindling::detail {

/// A name with ranges, such as "layers.{0..79}.weight". "{00..79}" pads with zeros.
class NamePattern {
 public:
  explicit NamePattern(const std::string& text);

  /// A name in which braces are just braces.
  static NamePattern literal(std::string text);

  /// Whether the text has no ranges, and so stands for just one name.
  static bool is_literal(const std::string& text);

  /// How many numbers each range has.
  const Shape& counts() const { return counts_; }
  /// The name at this place in each range. Places beyond the pattern's ranges are ignored.
  std::string at(const Shape& places) const;

 private:
  struct Range {
    std::string before;
    std::int64_t first;
    std::int64_t step;
    int width;
  };

  std::vector<Range> ranges_;
  Shape counts_;
  std::string rest_;
};

/// Fills in the ranges of the text with the same places as the ranges of the tensor's name.
std::string in_step(const std::string& text, const Shape& counts, const Shape& places);
/// The same for an `input`. In "FILE:/DATASET", braces that cannot be ranges are part of the path.
std::string input_in_step(const std::string& text, const Shape& counts, const Shape& places);

}  // namespace kindling::detail

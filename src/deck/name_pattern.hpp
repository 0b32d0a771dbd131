// Names that stand for many tensors.

#pragma once

#include <kindling/tensor/shape.hpp>
#include <string>
#include <vector>

namespace kindling::detail {

/// A name with ranges, such as "layers.{0..79}.weight". "{00..79}" pads with zeros.
class NamePattern {
 public:
  explicit NamePattern(const std::string& text);

  /// A name in which braces are just braces.
  static NamePattern literal(std::string text);

  /// Whether the text is a pattern that stands for itself alone.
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

}  // namespace kindling::detail

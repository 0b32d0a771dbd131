#pragma once

#include <kindling/factories/factories.hpp>
#include <optional>
#include <variant>

#include "core/element.hpp"
#include "random/draw.hpp"
#include "random/stream.hpp"

namespace kindling::detail {

struct Factory;

// What can fill a tensor, besides a Draw.

struct Constant {
  RawElement value{};
  /// For `empty`: memory is left as it is, and files store zeros.
  bool unspecified = false;
};

/// start + step * i, wrapping.
struct IntegerSteps {
  std::int64_t start;
  std::int64_t step;
};

/// start + step * i below `turning_point`, and end - step * (last - i) from it on.
struct RealSteps {
  ComplexParts<double> start;
  ComplexParts<double> step;
  ComplexParts<double> end{};
  std::int64_t turning_point = INT64_MAX;
  std::int64_t last = 0;
};

struct Identity {};
struct Shuffle {};

/// The content of a Recipe: a checked call, and what it took from its generator.
struct Plan {
  std::string_view function;
  const Factory* factory = nullptr;
  Arguments arguments{};
  Shape sizes;
  /// Without gaps. They give the order of a result in memory, which mt19937 follows.
  Shape strides;
  /// False if the memory to be filled is not row-major or has gaps; mt19937 depends on that too.
  bool contiguous = true;
  DType dtype = float32;
  Layout layout = strided;
  std::variant<Constant, IntegerSteps, RealSteps, Identity, Shuffle, Draw> values;
  Stream stream;

  const Constant* constant() const { return std::get_if<Constant>(&values); }
  std::int64_t reals() const;
  /// Takes its order from memory with these strides.
  void follow(const Shape& memory_strides);
  /// Takes the stream of a random factory, from the default generator if none is given.
  void bind(const std::optional<Generator>& generator, bool advance);
};

/// Applies the factory's rules. Throws for a bad argument, and touches no generator.
Plan make_plan(const Call& call, std::optional<DType> dtype, Layout layout,
               std::optional<MemoryFormat> memory_format);

/// The same for a `_like` form.
Plan make_plan_like(const Call& call, const Tensor& input, std::optional<DType> dtype,
                    std::optional<Layout> layout, std::optional<MemoryFormat> memory_format);

}  // namespace kindling::detail

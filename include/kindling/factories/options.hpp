// The factories' keywords, under PyTorch's names and in the order of its signatures.

#pragma once

#include <kindling/core/tensor.hpp>
#include <kindling/random/generator.hpp>
#include <optional>

namespace kindling {

/// For the factories that draw nothing. docs/library.md describes each keyword.
struct Options {
  std::optional<Tensor> out{};
  std::optional<DType> dtype{};
  std::optional<Layout> layout{};
  std::optional<Device> device{};
  bool requires_grad = false;
  bool pin_memory = false;
  std::optional<MemoryFormat> memory_format{};
};

/// For the random factories.
struct RandomOptions {
  std::optional<Generator> generator{};
  std::optional<Tensor> out{};
  std::optional<DType> dtype{};
  std::optional<Layout> layout{};
  std::optional<Device> device{};
  bool requires_grad = false;
  bool pin_memory = false;
  std::optional<MemoryFormat> memory_format{};
};

/// For the `_like` forms that draw nothing. What is not given is the input's.
struct LikeOptions {
  std::optional<DType> dtype{};
  std::optional<Layout> layout{};
  std::optional<Device> device{};
  bool requires_grad = false;
  bool pin_memory = false;
  std::optional<MemoryFormat> memory_format{};
};

/// For the random `_like` forms.
struct RandomLikeOptions {
  std::optional<Generator> generator{};
  std::optional<DType> dtype{};
  std::optional<Layout> layout{};
  std::optional<Device> device{};
  bool requires_grad = false;
  bool pin_memory = false;
  std::optional<MemoryFormat> memory_format{};
};

/// For bernoulli of a tensor.
struct BernoulliOptions {
  std::optional<Generator> generator{};
  std::optional<Tensor> out{};
};

/// For a tensor made from given values.
struct TensorOptions {
  std::optional<DType> dtype{};
  std::optional<Device> device{};
  bool requires_grad = false;
  bool pin_memory = false;
};

/// For values that a recipe or a file already determines.
struct PlacementOptions {
  std::optional<Device> device{};
  bool requires_grad = false;
  bool pin_memory = false;
};

/// Which fan the Kaiming initialisers divide by.
enum class FanMode : std::uint8_t { fan_in, fan_out };
/// What follows a layer, which decides its gain.
enum class Nonlinearity : std::uint8_t { linear, sigmoid, tanh, relu, leaky_relu, selu };

/// The arguments of the Kaiming initialisers.
struct Kaiming {
  double a = 0;  ///< The negative slope of leaky_relu.
  FanMode mode = FanMode::fan_in;
  Nonlinearity nonlinearity = Nonlinearity::leaky_relu;
};

namespace recipe {

// A recipe has no storage, so the keywords about storage wait until it is materialised.

/// For the recipes that draw nothing.
struct Options {
  std::optional<DType> dtype{};
  std::optional<Layout> layout{};
  std::optional<MemoryFormat> memory_format{};
};

/// For the random recipes.
struct RandomOptions {
  std::optional<Generator> generator{};
  std::optional<DType> dtype{};
  std::optional<Layout> layout{};
  std::optional<MemoryFormat> memory_format{};
};

/// The `_like` forms have the same keywords.
using LikeOptions = Options;
using RandomLikeOptions = RandomOptions;

}  // namespace recipe
}  // namespace kindling

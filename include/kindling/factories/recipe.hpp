// A tensor without storage.

#pragma once

#include <iosfwd>
#include <kindling/backend/runtime.hpp>
#include <kindling/factories/options.hpp>
#include <memory>
#include <string>
#include <string_view>

namespace kindling {

namespace detail {
struct Draws;
struct Plan;
}  // namespace detail

/// A tensor without storage: its shape, its dtype, what fills it and the random key it took.
/// Any box of it can be made alone, in any order, on any device. Immutable, and cheap to copy.
class Recipe {
 public:
  /// For the library's own use.
  explicit Recipe(std::shared_ptr<const detail::Plan> plan) : plan_(std::move(plan)) {}

  /// The name of the factory that made it, without "_like".
  std::string_view factory() const;
  /// Of the whole tensor.
  const Shape& sizes() const;
  /// The number of its elements.
  std::int64_t numel() const;
  /// Of the dense tensor; 0 for a sparse one.
  std::int64_t nbytes() const;
  /// The type of its elements.
  DType dtype() const;
  /// strided, or one of the sparse layouts.
  Layout layout() const;
  /// Whether all elements are equal.
  bool is_constant() const;
  /// False with a stock pool, where making a box twice may give different values.
  bool is_reproducible() const;

  /// The whole tensor.
  Tensor materialize(const PlacementOptions& options = {}) const;
  /// One box, which equals that slice of the whole.
  Tensor materialize(const Box& box, const PlacementOptions& options = {}) const;
  /// Fills a tensor of this dtype and the box's extent, whatever its strides.
  void materialize_into(const Tensor& out, const Box& box) const;

  /// All that is needed to make the values again, in this or any later release.
  std::string to_json() const;
  /// The inverse of to_json.
  static Recipe from_json(std::string_view text);

  /// For the library's own use.
  const detail::Plan& plan() const { return *plan_; }

 private:
  std::shared_ptr<const detail::Plan> plan_;
};

/// Prints as the tensor would, making only the elements that are shown.
std::ostream& operator<<(std::ostream& out, const Recipe& recipe);

/// What a recipe's `_like` form copies its properties from: a tensor, or another recipe.
class Prototype {
 public:
  Prototype(Tensor tensor) : tensor_(std::move(tensor)) {}
  Prototype(const Recipe& recipe) : tensor_(recipe.materialize({.device = DeviceType::meta})) {}
  operator const Tensor&() const { return tensor_; }

 private:
  Tensor tensor_;
};

namespace detail {

/// Checks that the box fits the recipe and the memory, then fills it.
void fill_memory(std::string_view function, ExecSpace exec_space, const Memory& memory,
                 const Recipe& recipe, const Box& box);
/// The same for the rows that `ids` name, which the exec_space can reach too.
void fill_memory_rows(std::string_view function, ExecSpace exec_space, const Memory& memory,
                      const Recipe& recipe, const Memory& ids);

/// Throws unless a Sampler of that dtype can take the recipe.
Draws draws_of(const Recipe& recipe, DType dtype, std::size_t most_dimensions);

}  // namespace detail
}  // namespace kindling

// Prints a recipe, making only the elements that are shown.

#include "recipe/print.hpp"

#include <ostream>

#include "recipe/materialize.hpp"
#include "tensor/print.hpp"

namespace kindling {

std::string detail::print_recipe(const Recipe& recipe, bool requires_grad) {
  if (recipe.layout() != strided)
    return to_string(recipe.materialize({.device = "cpu", .requires_grad = requires_grad}));
  const Series series(recipe.plan());
  const Shape one = Shape::filled(recipe.sizes().size(), 1);
  const auto make = [&](const Shape& index) {
    RawElement element{};
    fill_memory("print", {}, {&element, recipe.dtype(), one, one}, recipe, {index, one});
    return load_scalar(recipe.dtype(), &element);
  };
  return print_values(recipe.sizes(), recipe.dtype(), make, requires_grad);
}

std::ostream& operator<<(std::ostream& out, const Recipe& recipe) {
  return out << detail::print_recipe(recipe, false);
}

}  // namespace kindling

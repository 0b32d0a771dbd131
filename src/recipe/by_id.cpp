// The checks before a recipe's values are made by id.

#include <kindling/recipe/recipe.hpp>

#include "backend/profiling.hpp"
#include "backend/runtime.hpp"
#include "base/fail.hpp"
#include "base/float_mode.hpp"
#include "recipe/materialize.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {

void fill_memory_rows(std::string_view function, Executor executor, const Memory& memory,
                      const Recipe& recipe, const Memory& ids) {
  require_kokkos(function);
  const Region region(function);
  const Plan& plan = recipe.plan();
  if (!recipe.is_reproducible())
    fail(function, "a stock pool's values do not follow their ids; use the engine xorshift64");
  if (plan.sizes.empty()) fail(function, "the recipe is a scalar, and has no rows");
  Shape wanted = plan.sizes;
  wanted[0] = ids.sizes[0];
  if (memory.sizes != wanted) {
    fail(function, wanted[0], " rows of a recipe of size ", plan.sizes, " need memory of size ",
         wanted, ", got ", memory.sizes);
  }
  require_fillable(function, executor, memory, plan);
  const RowDestination to{executor, memory, {ids.data, ids.dtype, ids.strides[0]}, plan};
  if (!to.on_gpu()) require_ids_below(function, to.ids, to.count(), plan.sizes[0]);
  if (product(memory.sizes) == 0) return;
  if (plan.sizes[0] == 0) fail(function, "the recipe has no rows, so every id is out of range");
  const StandardFloatMode float_mode;
  const Series series(plan);
  plan.source->fill_rows(to);
}

Draws draws_of(const Recipe& recipe, DType dtype, std::size_t most_dimensions) {
  auto draws = located("Sampler", [&] { return recipe.plan().source->draws(); });
  if (!draws) {
    fail("Sampler", "expected a normal, uniform, integer or Bernoulli recipe of numbers, got ",
         recipe.factory(), "; fill_rows takes any");
  }
  if (dtype != recipe.dtype())
    fail("Sampler", "the recipe is ", recipe.dtype(), ", but the Sampler's type is ", dtype);
  if (recipe.sizes().size() > most_dimensions)
    fail("Sampler", "expected at most ", most_dimensions, " dimensions, got size ", recipe.sizes());
  draws->has_rows = recipe.sizes().size() > 1 && recipe.sizes().back() > 2;
  return *draws;
}

}  // namespace kindling::detail

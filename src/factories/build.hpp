#pragma once

#include <kindling/factories/factories.hpp>

#include "core/storage.hpp"
#include "factories/plan.hpp"

namespace kindling::detail {

/// Fills a tensor in place as the factory would, counting a version but recording no gradient.
void overwrite(const Tensor& tensor, std::string_view factory, const Arguments& arguments,
               const GeneratorOption& options);

/// A tensor that can take the plan's values; a sparse one is complete already.
Tensor allocate_for(const Plan& plan, const Shape& sizes, const Shape& strides,
                    Placement placement);

/// What the recipe's tensor would print as, making only the elements that are shown.
std::string print_recipe(const Recipe& recipe, bool requires_grad);

/// Fills a tensor from allocate_for with a box of the plan.
void fill_new(const Tensor& tensor, const Plan& plan, const Box& box);

}  // namespace kindling::detail

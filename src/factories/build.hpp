// The library's own ways to call a factory.

#pragma once

#include <kindling/factories/factories.hpp>

#include "factories/recipe.hpp"

namespace kindling::detail {

/// Fills a tensor in place as the factory would, counting a version but recording no gradient.
/// Errors name `function`.
void overwrite(std::string_view function, const Tensor& tensor, std::string_view factory,
               const Arguments& arguments, const GeneratorOption& options);

Plan make_plan_like(const Call& call, const Tensor& input, std::optional<DType> dtype,
                    std::optional<Layout> layout, std::optional<MemoryFormat> memory_format);

/// Takes a random plan's call from the generator, or from the default one. On `meta` it takes
/// nothing.
void bind_for(Device device, Plan& plan, const std::optional<Generator>& generator);

}  // namespace kindling::detail

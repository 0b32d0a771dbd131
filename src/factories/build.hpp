// The library's own ways to call a factory.

#pragma once

#include <kindling/factories/factories.hpp>

namespace kindling::detail {

/// Fills a tensor in place as the factory would, counting a version but recording no gradient.
/// Errors name `function`.
void overwrite(std::string_view function, const Tensor& tensor, std::string_view factory,
               const Arguments& arguments, const GeneratorOption& options);

}  // namespace kindling::detail

// zeros(2, 3, {...}): the factories that also take up to eight sizes one by one.
// Braces cannot follow a parameter pack, so each number of sizes has an overload.

#pragma once

#include <concepts>
#include <kindling/factories/recipe_factories.hpp>
#include <kindling/factories/tensor_factories.hpp>

namespace kindling {

/// zeros({a}).
Tensor zeros(std::integral auto a, const Options& options = {}) { return zeros(Shape{a}, options); }
/// zeros({a, b}).
Tensor zeros(std::integral auto a, std::integral auto b, const Options& options = {}) {
  return zeros(Shape{a, b}, options);
}
/// zeros({a, b, c}).
Tensor zeros(std::integral auto a, std::integral auto b, std::integral auto c,
             const Options& options = {}) {
  return zeros(Shape{a, b, c}, options);
}
/// zeros({a, b, c, d}).
Tensor zeros(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             const Options& options = {}) {
  return zeros(Shape{a, b, c, d}, options);
}
/// zeros({a, b, c, d, e}).
Tensor zeros(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, const Options& options = {}) {
  return zeros(Shape{a, b, c, d, e}, options);
}
/// zeros({a, b, c, d, e, f}).
Tensor zeros(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, const Options& options = {}) {
  return zeros(Shape{a, b, c, d, e, f}, options);
}
/// zeros({a, b, c, d, e, f, g}).
Tensor zeros(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g,
             const Options& options = {}) {
  return zeros(Shape{a, b, c, d, e, f, g}, options);
}
/// zeros({a, b, c, d, e, f, g, h}).
Tensor zeros(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g, std::integral auto h,
             const Options& options = {}) {
  return zeros(Shape{a, b, c, d, e, f, g, h}, options);
}

/// ones({a}).
Tensor ones(std::integral auto a, const Options& options = {}) { return ones(Shape{a}, options); }
/// ones({a, b}).
Tensor ones(std::integral auto a, std::integral auto b, const Options& options = {}) {
  return ones(Shape{a, b}, options);
}
/// ones({a, b, c}).
Tensor ones(std::integral auto a, std::integral auto b, std::integral auto c,
            const Options& options = {}) {
  return ones(Shape{a, b, c}, options);
}
/// ones({a, b, c, d}).
Tensor ones(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            const Options& options = {}) {
  return ones(Shape{a, b, c, d}, options);
}
/// ones({a, b, c, d, e}).
Tensor ones(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, const Options& options = {}) {
  return ones(Shape{a, b, c, d, e}, options);
}
/// ones({a, b, c, d, e, f}).
Tensor ones(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, const Options& options = {}) {
  return ones(Shape{a, b, c, d, e, f}, options);
}
/// ones({a, b, c, d, e, f, g}).
Tensor ones(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, std::integral auto g,
            const Options& options = {}) {
  return ones(Shape{a, b, c, d, e, f, g}, options);
}
/// ones({a, b, c, d, e, f, g, h}).
Tensor ones(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, std::integral auto g, std::integral auto h,
            const Options& options = {}) {
  return ones(Shape{a, b, c, d, e, f, g, h}, options);
}

/// empty({a}).
Tensor empty(std::integral auto a, const Options& options = {}) { return empty(Shape{a}, options); }
/// empty({a, b}).
Tensor empty(std::integral auto a, std::integral auto b, const Options& options = {}) {
  return empty(Shape{a, b}, options);
}
/// empty({a, b, c}).
Tensor empty(std::integral auto a, std::integral auto b, std::integral auto c,
             const Options& options = {}) {
  return empty(Shape{a, b, c}, options);
}
/// empty({a, b, c, d}).
Tensor empty(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             const Options& options = {}) {
  return empty(Shape{a, b, c, d}, options);
}
/// empty({a, b, c, d, e}).
Tensor empty(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, const Options& options = {}) {
  return empty(Shape{a, b, c, d, e}, options);
}
/// empty({a, b, c, d, e, f}).
Tensor empty(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, const Options& options = {}) {
  return empty(Shape{a, b, c, d, e, f}, options);
}
/// empty({a, b, c, d, e, f, g}).
Tensor empty(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g,
             const Options& options = {}) {
  return empty(Shape{a, b, c, d, e, f, g}, options);
}
/// empty({a, b, c, d, e, f, g, h}).
Tensor empty(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g, std::integral auto h,
             const Options& options = {}) {
  return empty(Shape{a, b, c, d, e, f, g, h}, options);
}

/// rand({a}).
Tensor rand(std::integral auto a, const RandomOptions& options = {}) {
  return rand(Shape{a}, options);
}
/// rand({a, b}).
Tensor rand(std::integral auto a, std::integral auto b, const RandomOptions& options = {}) {
  return rand(Shape{a, b}, options);
}
/// rand({a, b, c}).
Tensor rand(std::integral auto a, std::integral auto b, std::integral auto c,
            const RandomOptions& options = {}) {
  return rand(Shape{a, b, c}, options);
}
/// rand({a, b, c, d}).
Tensor rand(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            const RandomOptions& options = {}) {
  return rand(Shape{a, b, c, d}, options);
}
/// rand({a, b, c, d, e}).
Tensor rand(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, const RandomOptions& options = {}) {
  return rand(Shape{a, b, c, d, e}, options);
}
/// rand({a, b, c, d, e, f}).
Tensor rand(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, const RandomOptions& options = {}) {
  return rand(Shape{a, b, c, d, e, f}, options);
}
/// rand({a, b, c, d, e, f, g}).
Tensor rand(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, std::integral auto g,
            const RandomOptions& options = {}) {
  return rand(Shape{a, b, c, d, e, f, g}, options);
}
/// rand({a, b, c, d, e, f, g, h}).
Tensor rand(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, std::integral auto g, std::integral auto h,
            const RandomOptions& options = {}) {
  return rand(Shape{a, b, c, d, e, f, g, h}, options);
}

/// randn({a}).
Tensor randn(std::integral auto a, const RandomOptions& options = {}) {
  return randn(Shape{a}, options);
}
/// randn({a, b}).
Tensor randn(std::integral auto a, std::integral auto b, const RandomOptions& options = {}) {
  return randn(Shape{a, b}, options);
}
/// randn({a, b, c}).
Tensor randn(std::integral auto a, std::integral auto b, std::integral auto c,
             const RandomOptions& options = {}) {
  return randn(Shape{a, b, c}, options);
}
/// randn({a, b, c, d}).
Tensor randn(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             const RandomOptions& options = {}) {
  return randn(Shape{a, b, c, d}, options);
}
/// randn({a, b, c, d, e}).
Tensor randn(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, const RandomOptions& options = {}) {
  return randn(Shape{a, b, c, d, e}, options);
}
/// randn({a, b, c, d, e, f}).
Tensor randn(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, const RandomOptions& options = {}) {
  return randn(Shape{a, b, c, d, e, f}, options);
}
/// randn({a, b, c, d, e, f, g}).
Tensor randn(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g,
             const RandomOptions& options = {}) {
  return randn(Shape{a, b, c, d, e, f, g}, options);
}
/// randn({a, b, c, d, e, f, g, h}).
Tensor randn(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g, std::integral auto h,
             const RandomOptions& options = {}) {
  return randn(Shape{a, b, c, d, e, f, g, h}, options);
}

namespace recipe {

/// zeros({a}).
Recipe zeros(std::integral auto a, const Options& options = {}) { return zeros(Shape{a}, options); }
/// zeros({a, b}).
Recipe zeros(std::integral auto a, std::integral auto b, const Options& options = {}) {
  return zeros(Shape{a, b}, options);
}
/// zeros({a, b, c}).
Recipe zeros(std::integral auto a, std::integral auto b, std::integral auto c,
             const Options& options = {}) {
  return zeros(Shape{a, b, c}, options);
}
/// zeros({a, b, c, d}).
Recipe zeros(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             const Options& options = {}) {
  return zeros(Shape{a, b, c, d}, options);
}
/// zeros({a, b, c, d, e}).
Recipe zeros(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, const Options& options = {}) {
  return zeros(Shape{a, b, c, d, e}, options);
}
/// zeros({a, b, c, d, e, f}).
Recipe zeros(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, const Options& options = {}) {
  return zeros(Shape{a, b, c, d, e, f}, options);
}
/// zeros({a, b, c, d, e, f, g}).
Recipe zeros(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g,
             const Options& options = {}) {
  return zeros(Shape{a, b, c, d, e, f, g}, options);
}
/// zeros({a, b, c, d, e, f, g, h}).
Recipe zeros(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g, std::integral auto h,
             const Options& options = {}) {
  return zeros(Shape{a, b, c, d, e, f, g, h}, options);
}

/// ones({a}).
Recipe ones(std::integral auto a, const Options& options = {}) { return ones(Shape{a}, options); }
/// ones({a, b}).
Recipe ones(std::integral auto a, std::integral auto b, const Options& options = {}) {
  return ones(Shape{a, b}, options);
}
/// ones({a, b, c}).
Recipe ones(std::integral auto a, std::integral auto b, std::integral auto c,
            const Options& options = {}) {
  return ones(Shape{a, b, c}, options);
}
/// ones({a, b, c, d}).
Recipe ones(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            const Options& options = {}) {
  return ones(Shape{a, b, c, d}, options);
}
/// ones({a, b, c, d, e}).
Recipe ones(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, const Options& options = {}) {
  return ones(Shape{a, b, c, d, e}, options);
}
/// ones({a, b, c, d, e, f}).
Recipe ones(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, const Options& options = {}) {
  return ones(Shape{a, b, c, d, e, f}, options);
}
/// ones({a, b, c, d, e, f, g}).
Recipe ones(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, std::integral auto g,
            const Options& options = {}) {
  return ones(Shape{a, b, c, d, e, f, g}, options);
}
/// ones({a, b, c, d, e, f, g, h}).
Recipe ones(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, std::integral auto g, std::integral auto h,
            const Options& options = {}) {
  return ones(Shape{a, b, c, d, e, f, g, h}, options);
}

/// empty({a}).
Recipe empty(std::integral auto a, const Options& options = {}) { return empty(Shape{a}, options); }
/// empty({a, b}).
Recipe empty(std::integral auto a, std::integral auto b, const Options& options = {}) {
  return empty(Shape{a, b}, options);
}
/// empty({a, b, c}).
Recipe empty(std::integral auto a, std::integral auto b, std::integral auto c,
             const Options& options = {}) {
  return empty(Shape{a, b, c}, options);
}
/// empty({a, b, c, d}).
Recipe empty(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             const Options& options = {}) {
  return empty(Shape{a, b, c, d}, options);
}
/// empty({a, b, c, d, e}).
Recipe empty(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, const Options& options = {}) {
  return empty(Shape{a, b, c, d, e}, options);
}
/// empty({a, b, c, d, e, f}).
Recipe empty(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, const Options& options = {}) {
  return empty(Shape{a, b, c, d, e, f}, options);
}
/// empty({a, b, c, d, e, f, g}).
Recipe empty(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g,
             const Options& options = {}) {
  return empty(Shape{a, b, c, d, e, f, g}, options);
}
/// empty({a, b, c, d, e, f, g, h}).
Recipe empty(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g, std::integral auto h,
             const Options& options = {}) {
  return empty(Shape{a, b, c, d, e, f, g, h}, options);
}

/// rand({a}).
Recipe rand(std::integral auto a, const RandomOptions& options = {}) {
  return rand(Shape{a}, options);
}
/// rand({a, b}).
Recipe rand(std::integral auto a, std::integral auto b, const RandomOptions& options = {}) {
  return rand(Shape{a, b}, options);
}
/// rand({a, b, c}).
Recipe rand(std::integral auto a, std::integral auto b, std::integral auto c,
            const RandomOptions& options = {}) {
  return rand(Shape{a, b, c}, options);
}
/// rand({a, b, c, d}).
Recipe rand(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            const RandomOptions& options = {}) {
  return rand(Shape{a, b, c, d}, options);
}
/// rand({a, b, c, d, e}).
Recipe rand(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, const RandomOptions& options = {}) {
  return rand(Shape{a, b, c, d, e}, options);
}
/// rand({a, b, c, d, e, f}).
Recipe rand(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, const RandomOptions& options = {}) {
  return rand(Shape{a, b, c, d, e, f}, options);
}
/// rand({a, b, c, d, e, f, g}).
Recipe rand(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, std::integral auto g,
            const RandomOptions& options = {}) {
  return rand(Shape{a, b, c, d, e, f, g}, options);
}
/// rand({a, b, c, d, e, f, g, h}).
Recipe rand(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
            std::integral auto e, std::integral auto f, std::integral auto g, std::integral auto h,
            const RandomOptions& options = {}) {
  return rand(Shape{a, b, c, d, e, f, g, h}, options);
}

/// randn({a}).
Recipe randn(std::integral auto a, const RandomOptions& options = {}) {
  return randn(Shape{a}, options);
}
/// randn({a, b}).
Recipe randn(std::integral auto a, std::integral auto b, const RandomOptions& options = {}) {
  return randn(Shape{a, b}, options);
}
/// randn({a, b, c}).
Recipe randn(std::integral auto a, std::integral auto b, std::integral auto c,
             const RandomOptions& options = {}) {
  return randn(Shape{a, b, c}, options);
}
/// randn({a, b, c, d}).
Recipe randn(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             const RandomOptions& options = {}) {
  return randn(Shape{a, b, c, d}, options);
}
/// randn({a, b, c, d, e}).
Recipe randn(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, const RandomOptions& options = {}) {
  return randn(Shape{a, b, c, d, e}, options);
}
/// randn({a, b, c, d, e, f}).
Recipe randn(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, const RandomOptions& options = {}) {
  return randn(Shape{a, b, c, d, e, f}, options);
}
/// randn({a, b, c, d, e, f, g}).
Recipe randn(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g,
             const RandomOptions& options = {}) {
  return randn(Shape{a, b, c, d, e, f, g}, options);
}
/// randn({a, b, c, d, e, f, g, h}).
Recipe randn(std::integral auto a, std::integral auto b, std::integral auto c, std::integral auto d,
             std::integral auto e, std::integral auto f, std::integral auto g, std::integral auto h,
             const RandomOptions& options = {}) {
  return randn(Shape{a, b, c, d, e, f, g, h}, options);
}

}  // namespace recipe

}  // namespace kindling

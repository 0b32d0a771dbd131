// Every factory's signature. Included in namespace kindling, where KINDLING_RESULT is Tensor, and
// in kindling::recipe, where it is Recipe. The rules behind each name are in one table,
// src/factories/table.cpp, which decks and the command line read too.

// A parameter pack cannot be followed by braces, so separate sizes need one overload a rank.
#define KINDLING_RANK(factory, Keywords, parameters, ...)                                    \
  inline KINDLING_RESULT factory(KINDLING_UNPACK parameters, const Keywords& options = {}) { \
    return factory(Shape{__VA_ARGS__}, options);                                             \
  }
#define KINDLING_UNPACK(...) __VA_ARGS__
#define KINDLING_SIZED_FACTORY(factory, Keywords)                                                \
  inline KINDLING_RESULT factory(const Shape& size, const Keywords& options = {}) {              \
    return detail::build({#factory, size}, options);                                             \
  }                                                                                              \
  KINDLING_RANK(factory, Keywords, (KINDLING_I a), a)                                            \
  KINDLING_RANK(factory, Keywords, (KINDLING_I a, KINDLING_I b), a, b)                           \
  KINDLING_RANK(factory, Keywords, (KINDLING_I a, KINDLING_I b, KINDLING_I c), a, b, c)          \
  KINDLING_RANK(factory, Keywords, (KINDLING_FOUR), a, b, c, d)                                  \
  KINDLING_RANK(factory, Keywords, (KINDLING_FOUR, KINDLING_I e), a, b, c, d, e)                 \
  KINDLING_RANK(factory, Keywords, (KINDLING_SIX), a, b, c, d, e, f)                             \
  KINDLING_RANK(factory, Keywords, (KINDLING_SIX, KINDLING_I g), a, b, c, d, e, f, g)            \
  KINDLING_RANK(factory, Keywords, (KINDLING_SIX, KINDLING_I g, KINDLING_I h), a, b, c, d, e, f, \
                g, h)
#define KINDLING_I std::integral auto
#define KINDLING_FOUR KINDLING_I a, KINDLING_I b, KINDLING_I c, KINDLING_I d
#define KINDLING_SIX KINDLING_FOUR, KINDLING_I e, KINDLING_I f

// Each of these takes its size as a braced list, a range, or up to eight separate integers.
KINDLING_SIZED_FACTORY(zeros, Options)
KINDLING_SIZED_FACTORY(ones, Options)
KINDLING_SIZED_FACTORY(empty, Options)
KINDLING_SIZED_FACTORY(rand, RandomOptions)
KINDLING_SIZED_FACTORY(randn, RandomOptions)

#undef KINDLING_SIX
#undef KINDLING_FOUR
#undef KINDLING_I
#undef KINDLING_SIZED_FACTORY
#undef KINDLING_UNPACK
#undef KINDLING_RANK

inline KINDLING_RESULT full(const Shape& size, const Scalar& fill_value,
                            const Options& options = {}) {
  return detail::build({"full", size, {fill_value}}, options);
}

/// Integers in [low, high).
inline KINDLING_RESULT randint(Integer low, std::integral auto high, const Shape& size,
                               const RandomOptions& options = {}) {
  return detail::build({"randint", size, {low.value, high}}, options);
}
inline KINDLING_RESULT randint(Integer high, const Shape& size, const RandomOptions& options = {}) {
  return randint(0, high.value, size, options);
}

inline KINDLING_RESULT randperm(Integer n, const RandomOptions& options = {}) {
  return detail::build({"randperm", {}, {n.value}}, options);
}

inline KINDLING_RESULT normal(double mean, double std, const Shape& size,
                              const RandomOptions& options = {}) {
  return detail::build({"normal", size, {mean, std}}, options);
}

/// Reals in [low, high).
inline KINDLING_RESULT uniform(double low, double high, const Shape& size,
                               const RandomOptions& options = {}) {
  return detail::build({"uniform", size, {low, high}}, options);
}

/// Ones with probability p, and otherwise zeros.
inline KINDLING_RESULT bernoulli(double p, const Shape& size, const RandomOptions& options = {}) {
  return detail::build({"bernoulli", size, {p}}, options);
}

/// A normal distribution restricted to [a, b].
inline KINDLING_RESULT trunc_normal(double mean, double std, double a, double b, const Shape& size,
                                    const RandomOptions& options = {}) {
  return detail::build({"trunc_normal", size, {mean, std, a, b}}, options);
}

inline KINDLING_RESULT arange(const Scalar& start, const Scalar& end,
                              std::convertible_to<Scalar> auto step, const Options& options = {}) {
  return detail::build({"arange", {}, {start, end, step}}, options);
}
inline KINDLING_RESULT arange(const Scalar& start, std::convertible_to<Scalar> auto end,
                              const Options& options = {}) {
  return arange(start, end, 1, options);
}
inline KINDLING_RESULT arange(const Scalar& end, const Options& options = {}) {
  return arange(0, end, 1, options);
}

inline KINDLING_RESULT linspace(const Scalar& start, const Scalar& end, Integer steps,
                                const Options& options = {}) {
  return detail::build({"linspace", {}, {start, end, steps.value}}, options);
}

inline KINDLING_RESULT eye(Integer n, std::integral auto m, const Options& options = {}) {
  return detail::build({"eye", {}, {n.value, m}}, options);
}
inline KINDLING_RESULT eye(Integer n, const Options& options = {}) {
  return eye(n, n.value, options);
}

inline KINDLING_RESULT xavier_uniform(const Shape& size, double gain = 1,
                                      const RandomOptions& options = {}) {
  return detail::build({"xavier_uniform", size, {gain}}, options);
}
inline KINDLING_RESULT xavier_normal(const Shape& size, double gain = 1,
                                     const RandomOptions& options = {}) {
  return detail::build({"xavier_normal", size, {gain}}, options);
}
inline KINDLING_RESULT kaiming_uniform(const Shape& size, const Kaiming& arguments = {},
                                       const RandomOptions& options = {}) {
  return detail::build({"kaiming_uniform", size, detail::arguments_of(arguments)}, options);
}
inline KINDLING_RESULT kaiming_normal(const Shape& size, const Kaiming& arguments = {},
                                      const RandomOptions& options = {}) {
  return detail::build({"kaiming_normal", size, detail::arguments_of(arguments)}, options);
}

#include <kindling/factories/like_signatures.inc>

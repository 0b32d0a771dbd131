// The `_like` forms, for an KINDLING_INPUT that is a Tensor, a Prototype or a DistributedTensor.

inline KINDLING_RESULT zeros_like(const KINDLING_INPUT& input, const LikeOptions& options = {}) {
  return detail::build_like({"zeros_like"}, input, options);
}
inline KINDLING_RESULT ones_like(const KINDLING_INPUT& input, const LikeOptions& options = {}) {
  return detail::build_like({"ones_like"}, input, options);
}
inline KINDLING_RESULT empty_like(const KINDLING_INPUT& input, const LikeOptions& options = {}) {
  return detail::build_like({"empty_like"}, input, options);
}
inline KINDLING_RESULT full_like(const KINDLING_INPUT& input, const Scalar& fill_value,
                                 const LikeOptions& options = {}) {
  return detail::build_like({"full_like", {}, {fill_value}}, input, options);
}
inline KINDLING_RESULT rand_like(const KINDLING_INPUT& input,
                                 const RandomLikeOptions& options = {}) {
  return detail::build_like({"rand_like"}, input, options);
}
inline KINDLING_RESULT randn_like(const KINDLING_INPUT& input,
                                  const RandomLikeOptions& options = {}) {
  return detail::build_like({"randn_like"}, input, options);
}
inline KINDLING_RESULT randint_like(const KINDLING_INPUT& input, Integer low,
                                    std::integral auto high,
                                    const RandomLikeOptions& options = {}) {
  return detail::build_like({"randint_like", {}, {low.value, high}}, input, options);
}
inline KINDLING_RESULT randint_like(const KINDLING_INPUT& input, Integer high,
                                    const RandomLikeOptions& options = {}) {
  return randint_like(input, 0, high.value, options);
}

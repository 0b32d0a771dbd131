// The `_like` forms, for an Input that is a Tensor, a Prototype or a DistributedTensor.

inline Result zeros_like(const Input& input, const LikeOptions& options = {}) {
  return detail::build_like({"zeros_like"}, input, options);
}
inline Result ones_like(const Input& input, const LikeOptions& options = {}) {
  return detail::build_like({"ones_like"}, input, options);
}
inline Result empty_like(const Input& input, const LikeOptions& options = {}) {
  return detail::build_like({"empty_like"}, input, options);
}
inline Result full_like(const Input& input, const Scalar& fill_value,
                        const LikeOptions& options = {}) {
  return detail::build_like({"full_like", {}, {fill_value}}, input, options);
}
inline Result rand_like(const Input& input, const RandomLikeOptions& options = {}) {
  return detail::build_like({"rand_like"}, input, options);
}
inline Result randn_like(const Input& input, const RandomLikeOptions& options = {}) {
  return detail::build_like({"randn_like"}, input, options);
}
inline Result randint_like(const Input& input, Integer low, std::integral auto high,
                           const RandomLikeOptions& options = {}) {
  return detail::build_like({"randint_like", {}, {low.value, high}}, input, options);
}
inline Result randint_like(const Input& input, Integer high,
                           const RandomLikeOptions& options = {}) {
  return randint_like(input, 0, high.value, options);
}

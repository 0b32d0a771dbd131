// From a Distribution to its transform, and the words of a truncated normal's further attempts.
// Included after transforms.inc.

template <class Real>
KINDLING_LANE_FUNCTION Scaling<Real> scaling_of(const Distribution& distribution) {
  return {static_cast<Real>(distribution.scale), static_cast<Real>(distribution.shift),
          static_cast<Real>(distribution.lowest), static_cast<Real>(distribution.highest)};
}

/// Each attempt to draw a truncated normal again takes two SplitMix64 words of the element's own.
KINDLING_LANE_FUNCTION U64 first_attempt(Key key, U64 index) {
  return lane_state({key.second, ~key.first}, index);
}
KINDLING_LANE_FUNCTION U64 take_attempt(U64 attempt, U64* word) {
  word[0] = mix(attempt);
  word[1] = mix(attempt + golden);
  return attempt + 2 * golden;
}

template <class Visitor>
void visit_transform(const Distribution& distribution, const Visitor& visitor) {
  const bool is_double = distribution.dtype == float64;
  switch (distribution.kind) {
    case Distribution::Kind::normal:
      return is_double ? visitor(Normal64{{}, scaling_of<double>(distribution)})
                       : visitor(Normal32{{}, scaling_of<float>(distribution)});
    case Distribution::Kind::uniform:
      return is_double ? visitor(Uniform64{{}, scaling_of<double>(distribution)})
                       : visitor(Uniform32{{}, scaling_of<float>(distribution)});
    case Distribution::Kind::integer:
      return distribution.is_narrow()
                 ? visitor(NarrowInteger{{}, distribution.low, distribution.range})
                 : visitor(WideInteger{{}, distribution.low, distribution.range});
    case Distribution::Kind::bernoulli:
      return visitor(Bernoulli{{}, distribution.range});
  }
}

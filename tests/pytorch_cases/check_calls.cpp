// The recorded calls that compare, choose, reduce and regroup.

#include "calls.hpp"

namespace conformance {

std::optional<Result> Steps::call_check() const {
  const kd::Shape dim = shape_from(kwargs_.value("dim", Json::array()));
  const bool keepdim = kwargs_.value("keepdim", false);
  if (is("min", 1) || is("max", 1)) {
    require_known_keys(kwargs_, {"dim", "keepdim"});
    return function_ == "min" ? kd::min(tensor(0), {dim, keepdim})
                              : kd::max(tensor(0), {dim, keepdim});
  }
  if (is("var", 1) || is("std", 1)) {
    require_known_keys(kwargs_, {"dim", "correction", "keepdim"});
    const kd::VarianceOptions given{dim, kwargs_.at("correction"), keepdim};
    return function_ == "var" ? kd::var(tensor(0), given) : kd::std(tensor(0), given);
  }
  if (!is("allclose", 2)) return std::nullopt;
  require_known_keys(kwargs_, {"rtol", "atol", "equal_nan"});
  return std::uint64_t{kd::allclose(
      tensor(0), tensor(1), {kwargs_.at("rtol"), kwargs_.at("atol"), kwargs_.at("equal_nan")})};
}

std::optional<Result> Steps::call_rearrangement() const {
  const auto bound = [&](std::size_t index) {
    return args_.at(index).is_null() ? std::nullopt : std::optional(number(index));
  };
  if (is("eq", 2)) return tensor(0) == operand(1);
  if (is("ne", 2)) return tensor(0) != operand(1);
  if (is("lt", 2)) return tensor(0) < operand(1);
  if (is("le", 2)) return tensor(0) <= operand(1);
  if (is("gt", 2)) return tensor(0) > operand(1);
  if (is("ge", 2)) return tensor(0) >= operand(1);
  if (is("equal", 2)) return std::uint64_t{kd::equal(tensor(0), tensor(1))};
  if (is("where", 3)) return kd::where(tensor(0), operand(1), operand(2));
  if (is("masked_fill_", 3)) return tensor(0).masked_fill_(tensor(1), number(2));
  if (is("triu", 2)) return kd::triu(tensor(0), integer(1));
  if (is("tril", 2)) return kd::tril(tensor(0), integer(1));
  if (is("index_select", 3)) return kd::index_select(tensor(0), integer(1), tensor(2));
  if (is("clamp", 3)) return kd::clamp(tensor(0), bound(1), bound(2));
  if (is("view", 2)) return tensor(0).view(shape(1));
  if (is("flatten", 3)) return tensor(0).flatten(integer(1), integer(2));
  if (is("squeeze", 1)) return tensor(0).squeeze();
  if (is("squeeze", 2)) return tensor(0).squeeze(integer(1));
  if (is("unsqueeze", 2)) return tensor(0).unsqueeze(integer(1));
  if (is("new_zeros", 2)) return tensor(0).new_zeros(shape(1));
  if (is("cat", 4)) return kd::cat({tensor(1), tensor(2), tensor(3)}, integer(0));
  if (is("stack", 3)) return kd::stack({tensor(1), tensor(2)}, integer(0));
  return std::nullopt;
}

}  // namespace conformance

// The names of dtypes, their promotion, and the default one.

#include <algorithm>
#include <atomic>
#include <kindling/tensor/dtype.hpp>

#include "base/fail.hpp"
#include "base/names.hpp"
#include "tensor/default_dtype.hpp"

namespace kindling {
namespace {

thread_local std::optional<DType> own_default_dtype;

constexpr std::string_view dtype_names[] = {
    "bool",  "uint8",   "uint16",   "uint32",  "uint64",  "int8",      "int16",     "int32",
    "int64", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"};

constexpr std::pair<std::string_view, DType> aliases[] = {
    {"half", float16},  {"fp16", float16},     {"f16", float16},       {"bf16", bfloat16},
    {"float", float32}, {"fp32", float32},     {"f32", float32},       {"double", float64},
    {"fp64", float64},  {"f64", float64},      {"short", int16},       {"int", int32},
    {"long", int64},    {"cfloat", complex64}, {"cdouble", complex128}};

std::atomic<DType> default_dtype = float32;

}  // namespace

std::string_view name(DType dtype) { return dtype_names[static_cast<int>(dtype)]; }

std::ostream& operator<<(std::ostream& out, DType dtype) { return out << name(dtype); }

DType parse_dtype(std::string_view text) {
  const std::string plain = detail::plain_name(text);
  for (const auto& [alias, dtype] : aliases) {
    if (alias == plain) return dtype;
  }
  return static_cast<DType>(detail::find_name("dtype", text, dtype_names));
}

DType promote_types(DType first, DType second) {
  // The enumeration is ordered by kind, then width, so the later one wins but for these cases.
  const DType low = std::min(first, second);
  const DType high = std::max(first, second);
  if (low == high) return high;
  if (high == complex64 && low == float64) return complex128;
  if (high == bfloat16 && low == float16) return float32;
  if (high == int8 && low == uint8) return int16;
  const auto is_wide_unsigned = [](DType dtype) { return is_unsigned(dtype) && dtype != uint8; };
  if ((is_wide_unsigned(low) || is_wide_unsigned(high)) && !is_floating_point(high)) {
    detail::fail("promote_types", "no dtype holds both ", first, " and ", second,
                 "; convert one with to()");
  }
  return high;
}

detail::DefaultDtypeScope::DefaultDtypeScope(DType dtype) : before_(own_default_dtype) {
  own_default_dtype = dtype;
}
detail::DefaultDtypeScope::~DefaultDtypeScope() { own_default_dtype = before_; }

DType get_default_dtype() { return own_default_dtype.value_or(default_dtype); }

void set_default_dtype(DType dtype) {
  if (!is_floating_point(dtype)) {
    detail::fail("set_default_dtype", "expected a floating-point dtype, got ", dtype);
  }
  default_dtype = dtype;
}

}  // namespace kindling

// What the rules of several families share. A rule checks a call as PyTorch does, and chooses its
// source.

#pragma once

#include "factories/recipe.hpp"

namespace kindling::detail {

/// Throws unless `supported`. `wanted` completes "expected ...".
void require_dtype(const Plan& plan, bool supported, std::string_view wanted);
/// PyTorch computes on no unsigned type but uint8.
inline bool is_wide_unsigned(DType dtype) { return is_unsigned(dtype) && dtype != uint8; }
/// The dtype in which the values of a floating-point one are drawn.
inline DType drawn_dtype(DType dtype) { return dtype == float64 ? float64 : float32; }

inline double real_argument(const Plan& plan, int index) {
  return plan.arguments[index].to<double>();
}
/// Throws if int64 does not hold it.
std::int64_t integer_argument(const Plan& plan, int index);

bool holds_integer(DType dtype, std::int64_t value);

struct ValueRange {
  double least;
  double greatest;
};

/// The finite values of a floating-point dtype, or only the positive ones.
ValueRange range_of(DType dtype, bool positive = false);

/// Throws if there is more than a 1% chance that some element is infinite or, where all should be
/// `positive`, zero. The plan's source must have a distribution.
void require_dtype_holds_draws(const Plan& plan, bool positive = false);

/// Throws unless the plan's dtype holds this value.
void require_dtype_holds(const Plan& plan, double value);

/// Throws unless the plan's dtype is floating-point or complex.
Distribution real_distribution(const Plan& plan, Distribution::Kind kind);
// These two are in normal.cpp and uniform.cpp. They check their arguments and set the plan's
// source.
void draw_normals(Plan& plan, double mean, double deviation);
void draw_uniforms(Plan& plan, double low, double high);

}  // namespace kindling::detail

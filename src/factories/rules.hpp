// Each factory's checks on its arguments, as PyTorch makes them, and what it fills a tensor with.

#pragma once

#include "recipe/plan.hpp"

namespace kindling::detail {

namespace rules {

/// Throws unless `supported`. `wanted` completes "expected ...".
void require_dtype(const Plan& plan, bool supported, std::string_view wanted);
/// PyTorch computes on no unsigned type but uint8.
inline bool is_wide_unsigned(DType dtype) { return is_unsigned(dtype) && dtype != uint8; }

// In fixed_rules.cpp.
void zeros(Plan& plan);
void ones(Plan& plan);
void empty(Plan& plan);
void full(Plan& plan);
void arange(Plan& plan);
void linspace(Plan& plan);
void logspace(Plan& plan);
void eye(Plan& plan);

// In random_rules.cpp.
void rand(Plan& plan);
void randn(Plan& plan);
void randint(Plan& plan);
void randperm(Plan& plan);
void normal(Plan& plan);
void embedding(Plan& plan);
void uniform(Plan& plan);
void bernoulli(Plan& plan);
void trunc_normal(Plan& plan);
void log_normal(Plan& plan);
void exponential(Plan& plan);
void poisson(Plan& plan);
void xavier_uniform(Plan& plan);
void xavier_normal(Plan& plan);
void kaiming_uniform(Plan& plan);
void kaiming_normal(Plan& plan);

// In field_rule.cpp.
void gaussian_field(Plan& plan);

}  // namespace rules
}  // namespace kindling::detail

// What the statistical tests share.

#pragma once

#include <cmath>
#include <functional>
#include <numbers>

#include "support.hpp"

inline double upper_tail(double x) { return std::erfc(x / std::numbers::sqrt2) / 2; }

/// sqrt(n) times the Kolmogorov-Smirnov distance, which exceeds 2.3 once in 20,000.
inline double ks_statistic(std::vector<double> values, const std::function<double(double)>& cdf) {
  std::sort(values.begin(), values.end());
  const auto n = static_cast<double>(values.size());
  double distance = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    distance = std::max(distance, std::abs(cdf(values[i]) - (static_cast<double>(i) + 0.5) / n));
  return distance * std::sqrt(n);
}

inline void expect_uncorrelated(const kd::Tensor& a, const kd::Tensor& b) {
  const double limit = 5 / std::sqrt(static_cast<double>(a.numel()));
  EXPECT_LT(std::abs((a * b).mean().item<double>()), limit);
  EXPECT_LT(std::abs(((a * a - 1) * (b * b - 1)).mean().item<double>()), 2 * limit);
}

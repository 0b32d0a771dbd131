// Checking the result of a call.

#pragma once

#include "calls.hpp"

namespace conformance {

struct Mismatch : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Throws Mismatch unless the result has every property that `expected` lists.
void check_result(const Result& result, const Json& expected, kd::Device device);

}  // namespace conformance

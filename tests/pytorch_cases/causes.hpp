// Checking that a call fails for the reason that it failed in PyTorch.

#pragma once

#include <string>

namespace conformance {

/// Throws Mismatch unless the message names the cause, which is a case's `cause` or `quirk`.
void require_cause(const std::string& cause, const std::string& message);

}  // namespace conformance

// Reading the values that people type: sizes, switches, seeds, bytes and times.

#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kindling::detail {

/// The separate sizes in "8x8", "(8, 8)" or "8".
std::vector<std::string> sizes_in(std::string text);
bool parse_bool(const std::string& text);
/// Nothing for "random". A negative seed is taken modulo 2^64, as in PyTorch.
std::optional<std::uint64_t> parse_seed(const std::string& text);
/// 4194304, "4MiB" or "4 MB".
std::int64_t parse_bytes(const std::string& text);
/// "55m" or "1h30m". A bare number is refused, since Slurm would read minutes and others seconds.
double parse_duration(const std::string& text);

}  // namespace kindling::detail

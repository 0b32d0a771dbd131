// Reading the values that people type: switches, seeds, counts, digests, bytes and times.

#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace kindling::detail {

bool parse_bool(const std::string& text);
/// Nothing for "random". A negative seed is taken modulo 2^64, as in PyTorch.
std::optional<std::uint64_t> parse_seed(const std::string& text);
std::int64_t parse_positive(const std::string& text);
/// Sixteen hexadecimal digits, in any case and perhaps after "0x".
std::uint64_t parse_digest(const std::string& text);
/// 4194304, "4MiB" or "4 MB".
std::int64_t parse_bytes(const std::string& text);
/// "55m", "1h30m" or "01:30:00". A bare number is refused, since Slurm would read minutes and
/// others seconds.
double parse_duration(const std::string& text);

}  // namespace kindling::detail

// Derives keys, as docs/stream.md specifies.

#include "random/key.hpp"

#include "core/error.hpp"
#include "core/text.hpp"
#include "random/transforms.hpp"

namespace kindling::detail {
namespace {

/// Keeps keys that are derived for different reasons apart.
enum class Purpose : std::uint8_t { seed = 1, call, fork_number, fork_length, fork_bytes };

Key derive(Key key, Purpose purpose, std::uint64_t value) {
  key.first ^= scalar::mix(value);
  for (std::uint64_t round = 0; round < 4; ++round) {
    const std::uint64_t constant =
        (4 * static_cast<std::uint64_t>(purpose) + round) * scalar::golden;
    key = {key.second + scalar::mix(key.first + constant), key.first};
  }
  return key;
}

}  // namespace

Key key_of_seed(std::uint64_t seed) { return derive({}, Purpose::seed, seed); }
Key key_of_call(Key generator, std::uint64_t call) {
  return derive(generator, Purpose::call, call);
}
Key key_of_fork(Key parent, std::uint64_t number) {
  return derive(parent, Purpose::fork_number, number);
}

Key key_of_fork(Key parent, std::string_view name) {
  Key key = derive(parent, Purpose::fork_length, name.size());
  for (std::size_t start = 0; start < name.size(); start += 8) {
    std::uint64_t bytes = 0;
    for (std::size_t i = std::min(start + 8, name.size()); i-- > start;) {
      bytes = bytes << 8 | static_cast<unsigned char>(name[i]);
    }
    key = derive(key, Purpose::fork_bytes, bytes);
  }
  return key;
}

std::string key_text(Key key) { return hex_text(key.first) + hex_text(key.second); }

Key parse_key(std::string_view text) {
  const auto first = parse_hex(text.substr(0, 16));
  const auto second = first ? parse_hex(text.substr(16)) : std::nullopt;
  if (!second) fail("recipe", "expected a key of 32 hex digits, got ", in_quotes(text));
  return {*first, *second};
}

}  // namespace kindling::detail

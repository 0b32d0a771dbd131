// Writes whole cache lines with vectors, and the ends around them with the C library.

#include "fill/bytes.hpp"

#include <algorithm>
#include <cstring>

#include "backend/simd.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "fill/bytes.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// `from` moves on by `step` bytes for each line.
void write_lines(std::byte* to, const std::byte* from, std::int64_t step, std::int64_t lines,
                 Stores stores) {
  const hn::ScalableTag<std::uint64_t> tag;
  for (; lines > 0; --lines, to += 64, from += step) {
    for (std::size_t i = 0; i < 8; i += hn::Lanes(tag)) {
      const auto words = hn::LoadU(tag, reinterpret_cast<const std::uint64_t*>(from) + i);
      if (stores == Stores::streamed) {
        hn::Stream(words, tag, reinterpret_cast<std::uint64_t*>(to) + i);
      } else {
        hn::Store(words, tag, reinterpret_cast<std::uint64_t*>(to) + i);
      }
    }
  }
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {
namespace {

HWY_EXPORT(write_lines);

constexpr std::int64_t line = 64;

std::int64_t bytes_before_line(const void* to, std::int64_t bytes) {
  return std::min<std::int64_t>((0 - reinterpret_cast<std::uintptr_t>(to)) % line, bytes);
}

}  // namespace

void copy_bytes(void* to, const void* from, std::int64_t bytes, Stores stores) {
  auto* target = static_cast<std::byte*>(to);
  const auto* source = static_cast<const std::byte*>(from);
  std::int64_t done = 0;
  if (stores == Stores::streamed) {
    done = bytes_before_line(to, bytes);
    if (done > 0) std::memcpy(to, from, done);
    HWY_DYNAMIC_DISPATCH(write_lines)(target + done, source + done, line, (bytes - done) / line,
                                      stores);
    done += (bytes - done) / line * line;
  }
  if (done < bytes) std::memcpy(target + done, source + done, bytes - done);
}

void repeat_element(void* to, RawElement value, std::int64_t width, std::int64_t count,
                    Stores stores) {
  auto* target = static_cast<std::byte*>(to);
  const std::int64_t bytes = count * width;
  std::byte pattern[2 * line];
  visit_width(width, [&](auto bits) {
    for (std::size_t at = 0; at < sizeof pattern; at += sizeof bits)
      std::memcpy(pattern + at, &value, sizeof bits);
  });
  const std::int64_t before = bytes_before_line(to, bytes);
  const std::int64_t lines = (bytes - before) / line;
  std::memcpy(to, pattern, before);
  HWY_DYNAMIC_DISPATCH(write_lines)(target + before, pattern + before, 0, lines, stores);
  std::memcpy(target + before + lines * line, pattern + before, (bytes - before) % line);
}

}  // namespace kindling::detail
#endif

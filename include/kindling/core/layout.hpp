#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace kindling {

enum class Layout : std::uint8_t { strided, sparse_coo, sparse_csr };

inline constexpr Layout strided = Layout::strided;
inline constexpr Layout sparse_coo = Layout::sparse_coo;
inline constexpr Layout sparse_csr = Layout::sparse_csr;

enum class MemoryFormat : std::uint8_t {
  contiguous_format,
  preserve_format,
  channels_last,
  channels_last_3d
};

inline constexpr MemoryFormat contiguous_format = MemoryFormat::contiguous_format;
inline constexpr MemoryFormat preserve_format = MemoryFormat::preserve_format;
inline constexpr MemoryFormat channels_last = MemoryFormat::channels_last;
inline constexpr MemoryFormat channels_last_3d = MemoryFormat::channels_last_3d;

std::string_view name(Layout layout);
std::string_view name(MemoryFormat format);
Layout parse_layout(std::string_view text);
MemoryFormat parse_memory_format(std::string_view text);
std::ostream& operator<<(std::ostream& stream, Layout layout);
std::ostream& operator<<(std::ostream& stream, MemoryFormat format);

}  // namespace kindling

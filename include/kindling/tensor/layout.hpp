// PyTorch's layouts and memory formats.

#pragma once

#include <cstdint>
#include <iosfwd>
#include <string_view>

namespace kindling {

/// Dense, or one of the sparse ones. Each is also a constant of this namespace.
enum class Layout : std::uint8_t { strided, sparse_coo, sparse_csr };

inline constexpr Layout strided = Layout::strided;
inline constexpr Layout sparse_coo = Layout::sparse_coo;
inline constexpr Layout sparse_csr = Layout::sparse_csr;

/// The order of a dense tensor's dimensions in memory. Each is also a constant of this namespace.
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

/// PyTorch's name, without "torch.".
std::string_view name(Layout layout);
/// PyTorch's name, without "torch.".
std::string_view name(MemoryFormat format);
/// Accepts any letter case, and a "torch." prefix.
Layout parse_layout(std::string_view text);
/// Accepts any letter case, and a "torch." prefix.
MemoryFormat parse_memory_format(std::string_view text);
/// Prints its name.
std::ostream& operator<<(std::ostream& out, Layout layout);
/// Prints its name.
std::ostream& operator<<(std::ostream& out, MemoryFormat format);

}  // namespace kindling

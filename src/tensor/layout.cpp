// The names of layouts and memory formats.

#include <kindling/tensor/layout.hpp>
#include <ostream>

#include "base/names.hpp"

namespace kindling {
namespace {
constexpr std::string_view layout_names[] = {"strided", "sparse_coo", "sparse_csr"};
constexpr std::string_view format_names[] = {"contiguous_format", "preserve_format",
                                             "channels_last", "channels_last_3d"};
}  // namespace

std::string_view name(Layout layout) { return layout_names[static_cast<int>(layout)]; }
std::string_view name(MemoryFormat format) { return format_names[static_cast<int>(format)]; }

Layout parse_layout(std::string_view text) {
  return static_cast<Layout>(detail::find_name("layout", text, layout_names));
}

MemoryFormat parse_memory_format(std::string_view text) {
  return static_cast<MemoryFormat>(detail::find_name("memory format", text, format_names));
}

std::ostream& operator<<(std::ostream& out, Layout layout) { return out << name(layout); }

std::ostream& operator<<(std::ostream& out, MemoryFormat format) { return out << name(format); }

}  // namespace kindling

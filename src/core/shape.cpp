// Computes and checks sizes and strides, and names layouts.

#include "core/shape.hpp"

#include <kindling/core/shape.hpp>
#include <numeric>
#include <ostream>

#include "core/error.hpp"
#include "core/text.hpp"

namespace kindling {

std::ostream& operator<<(std::ostream& out, const Shape& shape) {
  out << '[';
  for (std::size_t d = 0; d < shape.size(); ++d) {
    out << (d == 0 ? "" : ", ") << std::to_string(shape[d]);
  }
  return out << ']';
}

namespace detail {
namespace {

bool has_no_elements(const Shape& sizes) {
  return std::find(sizes.begin(), sizes.end(), 0) != sizes.end();
}

Shape strides_from_fastest(const Shape& sizes, const Shape& fastest_first, std::int64_t least) {
  Shape strides = Shape::filled(sizes.size(), 0);
  std::uint64_t stride = 1;
  for (const std::int64_t d : fastest_first) {
    strides[d] = static_cast<std::int64_t>(stride);
    stride *= std::max(sizes[d], least);
  }
  return strides;
}

Shape last_to_first(std::size_t rank) {
  Shape dims = Shape::filled(rank, 0);
  std::iota(std::reverse_iterator(dims.end()), std::reverse_iterator(dims.begin()), 0);
  return dims;
}

bool any_address_repeats(const Shape& sizes, const Shape& strides) {
  const std::int64_t count = product(sizes);
  const std::int64_t span = span_of(sizes, strides);
  if (count > span) return true;
  std::vector<bool> seen(span);
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t address = dot(unravel(i, sizes), strides);
    if (seen[address]) return true;
    seen[address] = true;
  }
  return false;
}

}  // namespace

std::int64_t product(const Shape& sizes) {
  return static_cast<std::int64_t>(
      std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{1}, std::multiplies<>()));
}

std::int64_t dot(const Shape& index, const Shape& strides) {
  return std::inner_product(index.begin(), index.end(), strides.begin(), std::int64_t{0});
}

Shape unravel(std::int64_t position, const Shape& sizes) {
  Shape index = sizes;
  for (std::size_t d = sizes.size(); d-- > 0;) {
    index[d] = position % sizes[d];
    position /= sizes[d];
  }
  return index;
}

std::int64_t checked_numel(std::string_view function, const Shape& sizes) {
  if (sizes.size() > max_rank) {
    fail(function, "expected at most ", max_rank, " dimensions, got ", sizes.size());
  }
  std::uint64_t count = 1;
  bool overflow = false;
  for (const std::int64_t size : sizes) {
    if (size < 0) fail(function, "expected sizes that are not negative, got ", sizes);
    overflow |= __builtin_mul_overflow(count, size, &count);
  }
  if (overflow || count > INT64_MAX) {
    fail(function, "expected fewer than 2^63 elements, but size ", sizes, " overflows that");
  }
  return static_cast<std::int64_t>(count);
}

std::int64_t checked_bytes(std::string_view function, const Shape& sizes, DType dtype) {
  std::int64_t bytes = 0;
  bool overflow =
      __builtin_mul_overflow(checked_numel(function, sizes), element_size(dtype), &bytes);
  std::int64_t stride = 1;
  for (std::size_t d = 1; d < sizes.size(); ++d) {
    overflow |= __builtin_mul_overflow(stride, std::max<std::int64_t>(sizes[d], 1), &stride);
  }
  if (overflow) {
    fail(function, "expected fewer than 2^63 bytes, but size ", sizes, " of ", dtype,
         " overflows that");
  }
  return bytes;
}

std::int64_t wrap_dim(std::string_view function, std::int64_t dim, std::size_t rank) {
  const auto count = std::max<std::int64_t>(static_cast<std::int64_t>(rank), 1);
  if (dim < -count || dim >= count) {
    fail(function, "expected a dimension in [", -count, ", ", count - 1, "], got ", dim);
  }
  return dim < 0 ? dim + count : dim;
}

Shape row_major_strides(const Shape& sizes) {
  Shape strides = sizes;
  std::uint64_t stride = 1;
  for (std::size_t d = sizes.size(); d-- > 0;) {
    strides[d] = static_cast<std::int64_t>(stride);
    stride *= std::max<std::int64_t>(sizes[d], 1);
  }
  return strides;
}

Shape format_strides(std::string_view function, const Shape& sizes, MemoryFormat format) {
  if (format == contiguous_format) return row_major_strides(sizes);
  if (format == preserve_format) fail(function, "preserve_format needs an input to preserve");
  const Shape order = format == channels_last ? Shape{1, 3, 2, 0} : Shape{1, 4, 3, 2, 0};
  if (sizes.size() != order.size()) {
    fail(function, format, " needs ", order.size(), " dimensions, got size ", sizes);
  }
  return strides_from_fastest(sizes, order, 0);
}

Shape preserved_strides(const Shape& sizes, const Shape& strides) {
  if (is_dense(sizes, strides)) return strides;
  // A stride of 0 has no place in the order, so the comparison is not one that std::sort can use.
  Shape order = last_to_first(sizes.size());
  for (std::size_t next = 1; next < order.size(); ++next) {
    std::size_t moving = next;
    for (std::size_t place = next; place-- > 0;) {
      const std::int64_t settled = order[place];
      const std::int64_t dim = order[moving];
      if (strides[settled] == 0 || strides[dim] == 0) continue;
      if (strides[settled] < strides[dim]) break;
      if (strides[settled] > strides[dim] || sizes[settled] > sizes[dim]) {
        std::swap(order[place], order[moving]);
        moving = place;
      }
    }
  }
  return strides_from_fastest(sizes, order, 1);
}

Shape memory_order(const Shape& strides) {
  Shape dims = last_to_first(strides.size());
  std::sort(dims.begin(), dims.end(), [&](std::int64_t first, std::int64_t second) {
    return strides[first] != strides[second] ? strides[first] > strides[second] : first < second;
  });
  return dims;
}

bool same_addressing(const Shape& sizes, const Shape& first, const Shape& second) {
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    if (sizes[d] > 1 && first[d] != second[d]) return has_no_elements(sizes);
  }
  return true;
}

Shape strides_in_order(const Shape& sizes, const Shape& strides) {
  Shape order = memory_order(strides);
  std::reverse(order.begin(), order.end());
  return strides_from_fastest(sizes, order, 1);
}

bool is_dense(const Shape& sizes, const Shape& strides) {
  return same_addressing(sizes, strides, strides_in_order(sizes, strides));
}

bool elements_overlap(const Shape& sizes, const Shape& strides) {
  if (has_no_elements(sizes)) return false;
  const Shape order = memory_order(strides);
  std::int64_t reach = 0;
  for (std::size_t place = order.size(); place-- > 0;) {
    const std::int64_t d = order[place];
    if (sizes[d] == 1) continue;
    if (strides[d] == 0) return true;
    if (strides[d] <= reach) return any_address_repeats(sizes, strides);  // they may interleave
    reach += (sizes[d] - 1) * strides[d];
  }
  return false;
}

std::int64_t span_of(const Shape& sizes, const Shape& strides) {
  if (has_no_elements(sizes)) return 0;
  std::int64_t span = 1;
  for (std::size_t d = 0; d < sizes.size(); ++d) span += (sizes[d] - 1) * strides[d];
  return span;
}

Shape broadcast_sizes(std::string_view function, const Shape& first, const Shape& second) {
  const Shape& shorter = first.size() < second.size() ? first : second;
  Shape sizes = first.size() < second.size() ? second : first;
  for (std::size_t d = 0; d < shorter.size(); ++d) {
    std::int64_t& size = sizes[sizes.size() - shorter.size() + d];
    if (size == 1) size = shorter[d];
    if (shorter[d] != 1 && shorter[d] != size) {
      fail(function, "expected sizes that broadcast, got ", first, " and ", second);
    }
  }
  return sizes;
}

Shape broadcast_strides(const Shape& sizes, const Shape& strides, const Shape& target) {
  Shape result = Shape::filled(target.size() - sizes.size(), 0);
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    result.push_back(sizes[d] == target[result.size()] ? strides[d] : 0);
  }
  return result;
}

std::optional<Shape> reshaped_strides(const Shape& sizes, const Shape& strides,
                                      const Shape& target) {
  Shape result = row_major_strides(target);
  if (product(sizes) <= 1) return result;
  // Hand out the target's dimensions, last first, from runs of evenly spaced elements.
  std::size_t unused = sizes.size();
  std::int64_t left_in_run = 1;
  std::int64_t stride = 1;
  for (std::size_t d = target.size(); d-- > 0;) {
    while (left_in_run % target[d] != 0) {
      if (unused == 0) return std::nullopt;
      if (sizes[--unused] == 1) continue;
      if (left_in_run == 1) stride = strides[unused];
      if (strides[unused] != stride * left_in_run) return std::nullopt;
      left_in_run *= sizes[unused];
    }
    result[d] = stride;
    stride *= target[d];
    left_in_run /= target[d];
  }
  return result;
}

}  // namespace detail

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

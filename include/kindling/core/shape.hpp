// Shapes, boxes, layouts and memory formats.

#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <iosfwd>
#include <iterator>
#include <kindling/core/error.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace kindling {

/// The most dimensions that a tensor can have, which is also HDF5's limit.
inline constexpr int max_rank = 32;

/// Any integer as 64 bits, so that one braced list can mix integer types.
struct Integer {
  template <std::integral T>
  Integer(T given) : value(static_cast<std::int64_t>(given)) {
    if (std::is_unsigned_v<T> && value < 0) {
      throw Error("expected an integer below 2^63, got " + std::to_string(given));
    }
  }
  std::int64_t value;
};

/// Sizes, strides or indices: one integer a dimension. Up to eight need no allocation.
class Shape {
 public:
  using value_type = std::int64_t;
  using iterator = std::int64_t*;
  using const_iterator = const std::int64_t*;

  Shape() = default;
  Shape(std::initializer_list<Integer> values) {
    for (const Integer each : values) push_back(each.value);
  }
  template <class Range>
    requires(!std::same_as<std::remove_cvref_t<Range>, Shape>) &&
            std::integral<std::remove_cvref_t<decltype(*std::begin(std::declval<Range&>()))>>
  Shape(Range&& values) {  // NOLINT(bugprone-forwarding-reference-overload): constrained above
    for (const Integer each : values) push_back(each.value);
  }

  /// `count` times the value.
  static Shape filled(std::size_t count, std::int64_t value) {
    Shape result;
    while (result.size() < count) result.push_back(value);
    return result;
  }

  /// This and those below are as in std::vector.
  std::size_t size() const { return many_.empty() ? count_ : many_.size(); }
  bool empty() const { return size() == 0; }
  std::int64_t* data() { return many_.empty() ? few_.data() : many_.data(); }
  const std::int64_t* data() const { return many_.empty() ? few_.data() : many_.data(); }
  iterator begin() { return data(); }
  iterator end() { return data() + size(); }
  const_iterator begin() const { return data(); }
  const_iterator end() const { return data() + size(); }
  std::int64_t& operator[](std::size_t dimension) { return data()[dimension]; }
  std::int64_t operator[](std::size_t dimension) const { return data()[dimension]; }
  std::int64_t back() const { return data()[size() - 1]; }
  /// A copy.
  std::vector<std::int64_t> vec() const { return {begin(), end()}; }

  void push_back(std::int64_t value) {
    if (count_ < few_.size()) {
      few_[count_++] = value;
      return;
    }
    if (many_.empty()) many_.assign(few_.begin(), few_.end());
    many_.push_back(value);
  }

  friend bool operator==(const Shape& first, const Shape& second) {
    return std::equal(first.begin(), first.end(), second.begin(), second.end());
  }

 private:
  std::array<std::int64_t, 8> few_{};
  std::size_t count_ = 0;
  std::vector<std::int64_t> many_;
};

/// Prints as "[2, 3]".
std::ostream& operator<<(std::ostream& out, const Shape& shape);

/// A rectangular part of a tensor.
struct Box {
  Shape offset{};  ///< Empty means the origin.
  Shape extent{};
  Shape periodic{};  ///< The numbers of the dimensions along which the box may leave and wrap.

  bool operator==(const Box&) const = default;
};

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

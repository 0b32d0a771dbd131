// Gathers, converts and scatters a panel, by the fastest way that its strides allow.

#include "fill/panel.hpp"

#include <algorithm>

#include "fill/bytes.hpp"
#include "fill/convert.hpp"
#include "fill/scatter.hpp"

namespace kindling::detail {
namespace {

/// Shorter rows are not worth a call each.
constexpr std::int64_t long_row = 16;

Matrix consecutive_like(const Matrix& model, std::byte* data) {
  return {data, model.dtype, model.rows, model.columns, model.columns, 1};
}

template <class T>
void move_elements(const Matrix to, const Matrix from) {
  auto* target = reinterpret_cast<T*>(to.data);
  const auto* source = reinterpret_cast<const T*>(from.data);
  const auto move = [=](std::int64_t row, std::int64_t column) {
    target[row * to.row_stride + column * to.column_stride] =
        source[row * from.row_stride + column * from.column_stride];
  };
  if (to.columns < long_row) {
    for (std::int64_t column = 0; column < to.columns; ++column) {
      for (std::int64_t row = 0; row < to.rows; ++row) move(row, column);
    }
    return;
  }
  for (std::int64_t row = 0; row < to.rows; ++row) {
    if (to.column_stride == 1 && from.column_stride == 0) {
      std::fill_n(target + row * to.row_stride, to.columns, T{source[row * from.row_stride]});
    } else {
      for (std::int64_t column = 0; column < to.columns; ++column) move(row, column);
    }
  }
}

void move_matrix(const Matrix& to, const Matrix& from, Stores stores) {
  const std::int64_t width = element_size(to.dtype);
  if (to.is_consecutive() && from.is_consecutive())
    return copy_bytes(to.data, from.data, to.count() * width, stores);
  if (to.column_stride == 1 && from.column_stride == 1 && to.columns >= long_row) {
    for (std::int64_t row = 0; row < to.rows; ++row) {
      copy_bytes(to.data + row * to.row_stride * width, from.data + row * from.row_stride * width,
                 to.columns * width, stores);
    }
  } else if (to.column_stride == 1 && from.row_stride == 1 && from.column_stride > 1) {
    scatter_panel(
        {from.data, from.column_stride, to.data, 1, to.row_stride, to.columns, to.rows, false},
        width);
  } else {
    visit_width(width, [&](auto bits) { move_elements<decltype(bits)>(to, from); });
  }
}

}  // namespace

const void* Panel::read(const Matrix& from, DType dtype) {
  const bool converts = dtype != from.dtype;
  if (from.is_consecutive() && !converts) return from.data;
  if (from == last_read_) return held_;
  last_read_ = from;
  const Matrix gathered =
      from.is_consecutive() ? from : consecutive_like(from, converts ? in_own_dtype_ : held_);
  if (!from.is_consecutive()) move_matrix(gathered, from, Stores::cached);
  if (converts) convert_run(dtype, held_, from.dtype, gathered.data, from.count());
  return held_;
}

void* Panel::place_for(const Matrix& to, DType dtype, Stores stores) {
  return to.is_consecutive() && stores == Stores::cached && dtype == to.dtype ? to.data : held_;
}

void Panel::write(const Matrix& to, const void* values, DType dtype, Stores stores) {
  if (values == to.data) return;
  auto* source = static_cast<std::byte*>(const_cast<void*>(values));
  if (dtype != to.dtype) {
    source = to.is_consecutive() && stores == Stores::cached ? to.data : in_own_dtype_;
    convert_run(to.dtype, source, dtype, values, to.count());
  }
  if (source != to.data) move_matrix(to, consecutive_like(to, source), stores);
}

}  // namespace kindling::detail

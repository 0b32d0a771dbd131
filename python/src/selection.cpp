// Parses an index, and cuts what it selects into boxes.

#include <cstring>
#include <numeric>

#include "arguments.hpp"
#include "backend/memory.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"
#include "exchange.hpp"
#include "loops/copy.hpp"
#include "selection.hpp"

namespace kindling::python {
namespace {

std::int64_t checked_place(std::int64_t place, std::int64_t size, std::size_t dim) {
  if (place < -size || place >= size)
    raise_as(PyExc_IndexError, "index ", place, " is out of bounds for dimension ", dim,
             " with size ", size);
  return place < 0 ? place + size : place;
}

bool names_rows(nb::handle item) {
  return is_sequence(item) || PyRange_Check(item.ptr()) ||
         nb::getattr(item, "ndim", nb::int_(0)).not_equal(nb::int_(0));
}

/// Reads the box around the selected elements if that is small and not too wasteful. Otherwise it
/// splits the selection in halves.
void pick(const Tensor& out, const Shape& start, const Shape& step, FillBox fill) {
  constexpr std::int64_t most_around = 1 << 20;
  constexpr std::int64_t most_waste = 1024;
  Shape around = out.sizes();
  for (std::size_t d = 0; d < around.size(); ++d) around[d] = (around[d] - 1) * step[d] + 1;
  const std::int64_t elements = detail::product(around);
  if (elements == out.numel()) return fill(out, start);
  const bool wastes = elements / out.numel() > most_waste;
  if (!wastes && elements <= most_around) {
    Tensor box = detail::new_contiguous("index", around, out.dtype(), {});
    fill(box, start);
    for (std::int64_t d = 0; d < box.dim(); ++d) box = box.slice(d, 0, around[d], step[d]);
    return detail::copy_elements(out, box);
  }
  std::int64_t cut = -1;
  for (std::int64_t d = 0; d < out.dim(); ++d) {
    if (out.size(d) > 1 && (cut < 0 || (wastes && step[d] > step[cut]))) cut = d;
  }
  const std::int64_t half = out.size(cut) / 2;
  Shape later = start;
  later[cut] += half * step[cut];
  pick(out.slice(cut, 0, half), start, step, fill);
  pick(out.slice(cut, half), later, step, fill);
}

}  // namespace

Selection::Selection(const Shape& sizes, nb::handle index) : sizes_(sizes) {
  const nb::tuple items =
      nb::isinstance<nb::tuple>(index) ? nb::borrow<nb::tuple>(index) : nb::make_tuple(index);
  std::size_t named = 0;
  std::size_t ellipses = 0;
  for (const nb::handle item : items) {
    if (item.is(nb::ellipsis()))
      ++ellipses;
    else if (!item.is_none())
      ++named;
  }
  if (ellipses > 1) raise_as(PyExc_IndexError, "an index can have only one ellipsis");
  if (named > sizes.size()) raise_as(PyExc_IndexError, "too many indices for size ", sizes);
  const nb::slice all{nb::none(), nb::none(), nb::none()};
  for (const nb::handle item : items) {
    if (item.is_none()) {
      result_sizes_.push_back(1);
    } else if (item.is(nb::ellipsis())) {
      for (std::size_t d = named; d < sizes.size(); ++d) take_slice(all);
    } else if (nb::isinstance<nb::slice>(item)) {
      take_slice(item);
    } else if (names_rows(item)) {
      take_rows(item);
    } else {
      take_one(item);
    }
  }
  while (start_.size() < sizes.size()) take_slice(all);
}

void Selection::take(std::int64_t start, std::int64_t step, std::int64_t count) {
  const bool descends = step < 0 && count > 1;
  if (descends) reversed_.push_back(std::ssize(start_));
  start_.push_back(count == 0 ? 0 : descends ? start + (count - 1) * step : start);
  step_.push_back(count > 1 ? std::abs(step) : 1);
  count_.push_back(count);
}

void Selection::take_slice(nb::handle slice) {
  const auto [start, stop, step, count] =
      nb::borrow<nb::slice>(slice).compute(sizes_[start_.size()]);
  take(start, step, static_cast<std::int64_t>(count));
  result_sizes_.push_back(count_.back());
}

void Selection::take_one(nb::handle place) {
  const std::size_t dim = start_.size();
  take(checked_place(integer_from({"__getitem__", "index"}, place), sizes_[dim], dim), 1, 1);
}

void Selection::take_rows(nb::handle rows) {
  if (!start_.empty() || !result_sizes_.empty())
    raise_as(PyExc_IndexError, "only the first index can be a list or an array");
  const Tensor given = tensor_from(rows, "values_of");
  if (given.numel() > 0 && (!is_integer(given.dtype()) || given.dtype() == uint64))
    raise_as(PyExc_IndexError, "expected row numbers that int64 holds, got ", given.dtype());
  rows_ = without_gil([&] { return detail::copy_as(given.flatten(), {1}, int64, {}); });
  for (std::int64_t& row : std::span(rows_->data<std::int64_t>(), rows_->numel()))
    row = checked_place(row, sizes_[0], 0);
  take(0, 1, rows_->numel());
  result_sizes_ = given.sizes();
}

std::optional<Tensor> Selection::whole_rows() const {
  if (!rows_ || !reversed_.empty() ||
      !std::equal(count_.begin() + 1, count_.end(), sizes_.begin() + 1))
    return std::nullopt;
  return rows_;
}

void Selection::gather_rows(const Tensor& out, FillBox fill, std::int64_t chunk_rows) const {
  constexpr std::int64_t most_bytes = 64 << 20;
  const std::int64_t row_bytes = out.nbytes() / out.size(0);
  const std::int64_t together = std::clamp<std::int64_t>(most_bytes / row_bytes, 1, chunk_rows);
  const auto* rows = rows_.value().data<std::int64_t>();
  std::vector<std::int64_t> order(out.size(0));
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::int64_t place) { return rows[place]; });
  Shape start = start_;
  Shape sizes = count_;
  for (auto first = order.begin(), end = first; first != order.end(); first = end) {
    start[0] = rows[*first];
    end = std::find_if(first, order.end(), [&](std::int64_t place) {
      return rows[place] / together != start[0] / together;
    });
    if (end - first == 1) {
      pick(out.slice(0, *first, *first + 1), start, step_, fill);
      continue;
    }
    sizes[0] = rows[end[-1]] - start[0] + 1;
    const Tensor around = detail::new_contiguous("index", sizes, out.dtype(), {});
    pick(around, start, step_, fill);
    for (const std::int64_t place : std::span(first, end)) {
      std::memcpy(out.impl().data() + place * row_bytes,
                  around.impl().data() + (rows[place] - start[0]) * row_bytes, row_bytes);
    }
  }
}

Tensor Selection::gather(DType dtype, FillBox fill, std::int64_t chunk_rows) const {
  detail::checked_bytes("index", count_, dtype);
  Tensor out = detail::new_contiguous("index", count_, dtype, {});
  if (out.numel() == 0) return out.reshape(result_sizes_);
  if (rows_) {
    gather_rows(out, fill, chunk_rows);
  } else {
    pick(out, start_, step_, fill);
  }
  for (const std::int64_t d : reversed_)
    out = out.index_select(d, arange(out.size(d) - 1, -1, -1, {.device = Device()}));
  return out.reshape(result_sizes_);
}

Tensor Selection::view_of(const Tensor& tensor) const {
  if (rows_ || !reversed_.empty())
    raise_as(PyExc_IndexError,
             "a Tensor takes integers and ascending slices; numpy.asarray(x) takes any index");
  Tensor view = tensor.detach();
  for (std::int64_t d = 0; d < view.dim(); ++d)
    view = view.slice(d, start_[d], count_[d] == 0 ? 0 : start_[d] + (count_[d] - 1) * step_[d] + 1,
                      step_[d]);
  return view.view(result_sizes_);
}

}  // namespace kindling::python

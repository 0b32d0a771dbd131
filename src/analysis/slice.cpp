// Reads slices of a dataset.

#include "analysis/slice.hpp"

#include "base/fail.hpp"
#include "base/names.hpp"
#include "base/text.hpp"
#include "tensor/print.hpp"
#include "tensor/scalar_text.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {

std::string Slice::text() const {
  std::string joined;
  for (std::size_t d = 0; d < box.offset.size(); ++d) {
    const bool is_range = std::find(kept.begin(), kept.end(), d) != kept.end();
    joined += concat(d == 0 ? "" : ",", box.offset[d],
                     is_range ? concat(':', box.offset[d] + box.extent[d]) : "");
  }
  return joined;
}

Slice parse_slice(const std::string& text, const Shape& sizes) {
  const auto parts = text.empty() ? std::vector<std::string>() : split(text, ",");
  if (parts.size() > sizes.size())
    throw Error(concat(in_quotes(text), " has more dimensions than size ", sizes));
  Slice slice{{Shape::filled(sizes.size(), 0), sizes}, {}};
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    const auto ends = split(d < parts.size() ? parts[d] : ":", ":");
    if (ends.size() > 2)
      throw Error(concat("expected START:END without a step, got ", in_quotes(parts[d])));
    const auto place = [&](const std::string& end, std::int64_t usual) {
      const std::int64_t given = end.empty() && ends.size() == 2 ? usual : parse_integer(end);
      return given < 0 ? given + sizes[d] : given;
    };
    const std::int64_t start = place(ends[0], 0);
    if (start < 0 || (start >= sizes[d] && (sizes[d] > 0 || ends.size() == 1)))
      throw Error(concat(in_quotes(parts[d]), " starts outside dimension ", d, " of size ", sizes));
    slice.box.offset[d] = std::min(start, sizes[d]);
    slice.box.extent[d] =
        ends.size() == 1 ? 1
                         : std::clamp(place(ends[1], sizes[d]), slice.box.offset[d], sizes[d]) -
                               slice.box.offset[d];
    if (ends.size() == 2) slice.kept.push_back(static_cast<std::int64_t>(d));
  }
  return slice;
}

SliceValues read_slice(const Dataset& dataset, const Slice& slice, bool all_values) {
  constexpr std::int64_t most_listed = 1'000'000;
  Shape sizes;
  for (const std::int64_t d : slice.kept) sizes.push_back(slice.box.extent[d]);
  // The first printing only learns which elements are shown, so that they can be read together.
  std::vector<Shape> indices;
  print_values(sizes, dataset.dtype(), [&](const Shape& within) {
    Shape& index = indices.emplace_back(slice.box.offset);
    for (std::size_t k = 0; k < within.size(); ++k) index[slice.kept[k]] += within[k];
    return Scalar(0);
  });
  const std::vector<Scalar> shown = dataset.read_points(indices);
  auto next = shown.begin();
  SliceValues found{slice.text(), sizes,
                    print_values(sizes, dataset.dtype(), [&](const Shape&) { return *next++; })};
  if (!all_values) return found;
  if (product(sizes) > most_listed)
    fail("slice", "JSON lists ", most_listed, " elements at most, and size ", sizes, " has more");
  const std::int64_t width = element_size(dataset.dtype());
  std::vector<std::byte> bytes(product(sizes) * width);
  dataset.read(slice.box, bytes.data());
  for (std::size_t at = 0; at < bytes.size(); at += width)
    found.values.push_back(stored_scalar(dataset.dtype(), &bytes[at]));
  return found;
}

}  // namespace kindling::detail

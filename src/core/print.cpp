// Lays out a tensor as PyTorch prints it.

#include "core/print.hpp"

#include <charconv>
#include <cmath>

#include "core/error.hpp"
#include "core/float_mode.hpp"
#include "core/shape.hpp"
#include "core/tensor.hpp"

namespace kindling {
namespace detail {
namespace {

// PyTorch's default print options.
constexpr std::int64_t line_width = 80;
constexpr std::int64_t edge_items = 3;
constexpr std::int64_t most_printed_whole = 1000;
/// Leaving out the middle does not shorten a tensor of many short dimensions.
constexpr std::int64_t most_printed = 1 << 24;
constexpr int decimals = 4;
constexpr std::int64_t opening = std::string_view("tensor(").size();

std::int64_t length(const std::string& text) { return static_cast<std::int64_t>(text.size()); }

/// One notation and width for a set of real numbers, integers or bools.
class Column {
 public:
  explicit Column(const std::vector<Scalar>& values) {
    std::vector<Scalar> measured;
    double least = INFINITY;
    double greatest = 0;
    for (const Scalar& value : values) {
      if (value.is_floating_point()) {
        const double magnitude = std::abs(value.to<double>());
        if (!std::isfinite(magnitude) || magnitude == 0) continue;
        least = std::min(least, magnitude);
        greatest = std::max(greatest, magnitude);
        whole_ = whole_ && magnitude == std::floor(magnitude);
      }
      measured.push_back(value);
    }
    scientific_ = greatest / least > 1000 || greatest > 1e8 || least < 1e-4;
    for (const Scalar& value : measured) width_ = std::max(width_, length(bare(value)));
  }

  std::int64_t width() const { return width_; }

  std::string padded(const Scalar& value) const {
    const std::string text = bare(value);
    return std::string(std::max<std::int64_t>(width_ - length(text), 0), ' ') + text;
  }

  std::string bare(const Scalar& value) const {
    if (value.is_bool()) return value.to<bool>() ? "True" : "False";
    if (!value.is_floating_point() || !std::isfinite(value.to<double>())) return concat(value);
    const bool point_only = whole_ && !scientific_;
    const auto notation = scientific_ ? std::chars_format::scientific : std::chars_format::fixed;
    char buffer[32];
    char* end = std::to_chars(buffer, std::end(buffer), value.to<double>(), notation,
                              point_only ? 0 : decimals)
                    .ptr;
    return std::string(buffer, end) + (point_only ? "." : "");
  }

 private:
  bool whole_ = true;
  bool scientific_ = false;
  std::int64_t width_ = 1;
};

/// The nested brackets of a tensor, with the middle of a large one left out.
class Brackets {
 public:
  Brackets(const Shape& sizes, ElementReader read) : sizes_(sizes), shown_(sizes) {
    const StandardFloatMode float_mode;
    if (product(sizes) > most_printed_whole) {
      for (std::int64_t& size : shown_) size = std::min(size, 2 * edge_items);
    }
    if (product(shown_) > most_printed) {
      fail("print", "size ", sizes, " would show ", product(shown_),
           " values even in summary, and the limit is ", most_printed,
           "; print a part of it, or write it to a file");
    }
    std::vector<Scalar> reals;
    std::vector<Scalar> imaginaries;
    for (std::int64_t i = 0; i < product(shown_); ++i) {
      const Scalar value = read(index_of(i));
      reals.push_back(value.is_complex() ? value.to<std::complex<double>>().real() : value);
      if (value.is_complex()) imaginaries.emplace_back(value.to<std::complex<double>>().imag());
    }
    const Column real(reals);
    const Column imaginary(imaginaries);
    cell_width_ = real.width() + 2 + (imaginaries.empty() ? 0 : imaginary.width() + 1);
    for (std::size_t i = 0; i < reals.size(); ++i) {
      cells_.push_back(real.padded(reals[i]));
      if (imaginaries.empty()) continue;
      const std::string part = imaginary.bare(imaginaries[i]);
      cells_.back() += (part[0] == '-' ? "" : "+") + part + 'j';
    }
  }

  std::string text(std::int64_t indent, std::size_t dim = 0, std::int64_t position = 0) const {
    if (cells_.empty()) return "[]";
    if (dim == sizes_.size()) return cells_[position];
    const std::size_t dims_below = sizes_.size() - dim - 1;
    std::vector<std::string> items;
    for (std::int64_t i = 0; i < shown_[dim]; ++i) {
      if (i == edge_items && shown_[dim] < sizes_[dim]) {
        items.emplace_back(dims_below == 0 ? " ..." : "...");
      }
      items.push_back(text(indent + 1, dim + 1, position * shown_[dim] + i));
    }
    const std::size_t per_line =
        dims_below == 0 ? std::max<std::int64_t>((line_width - indent) / cell_width_, 1) : 1;
    const std::string new_line = ',' + std::string(std::max<std::size_t>(dims_below, 1), '\n') +
                                 std::string(indent + 1, ' ');
    std::string joined = '[' + items[0];
    for (std::size_t i = 1; i < items.size(); ++i) {
      joined += (i % per_line == 0 ? new_line : ", ") + items[i];
    }
    return joined + ']';
  }

 private:
  Shape index_of(std::int64_t cell) const {
    Shape index = unravel(cell, shown_);
    for (std::size_t d = 0; d < index.size(); ++d) {
      if (index[d] >= edge_items) index[d] += sizes_[d] - shown_[d];
    }
    return index;
  }

  Shape sizes_;
  Shape shown_;
  std::vector<std::string> cells_;
  std::int64_t cell_width_ = 0;
};

std::string size_note(const Shape& sizes) {
  const std::string list = concat(sizes);
  return "size=(" + list.substr(1, list.size() - 2) + (sizes.size() == 1 ? ",)" : ")");
}

using Notes = std::vector<std::string>;

/// `evident` says whether the printed values tell an integer or complex tensor from a real one.
void note_dtype(Notes& notes, DType dtype, bool evident) {
  const DType usual = get_default_dtype();
  const DType usual_complex = usual == float64 ? complex128 : complex64;
  const bool implied = dtype == int64 || dtype == bool_ || dtype == usual_complex;
  if (dtype != usual && !(evident && implied)) notes.push_back(concat("dtype=torch.", dtype));
}

std::string dense_body(const Shape& sizes, DType dtype, ElementReader read, Notes& notes) {
  if (product(sizes) == 0 && sizes.size() != 1) notes.push_back(size_note(sizes));
  note_dtype(notes, dtype, product(sizes) != 0);
  return Brackets(sizes, read).text(opening);
}

std::string sparse_body(const Tensor& tensor, Notes& notes) {
  const bool meta = tensor.device().is_meta();
  notes.push_back(size_note(tensor.sizes()));
  if (!meta) notes.push_back(concat("nnz=", tensor.nnz()));
  note_dtype(notes, tensor.dtype(), true);
  notes.push_back(concat("layout=torch.", tensor.layout()));
  std::string body;
  for (std::size_t p = 0; p < tensor.impl().parts.size(); ++p) {
    const Tensor& part = tensor.impl().parts[p];
    const std::string head = concat(part_names(tensor.layout())[p], "=tensor(");
    const auto read = [&](const Shape& index) { return part.at(index); };
    if (p > 0) body += ",\n" + std::string(opening, ' ');
    body += head + (meta ? "..." : Brackets(part.sizes(), read).text(opening + length(head)));
    body += meta || part.numel() == 0 ? ", " + size_note(part.sizes()) + ')' : ")";
  }
  return body;
}

std::string with_notes(const std::string& body, const Notes& notes, bool start_new_line) {
  std::string text = "tensor(" + body;
  // PyTorch counts the body's last line two longer than it is, and a line of notes exactly.
  std::int64_t used = length(text) - static_cast<std::int64_t>(text.rfind('\n') + 1) + 2;
  for (const std::string& note : notes) {
    used += length(note) + 2;
    if (std::exchange(start_new_line, false) || used > line_width) {
      text += ",\n" + std::string(opening, ' ') + note;
      used = opening + length(note);
    } else {
      text += ", " + note;
    }
  }
  return text + ')';
}

}  // namespace

std::string print_values(const Shape& sizes, DType dtype, ElementReader read, bool requires_grad) {
  Notes notes;
  const std::string body = dense_body(sizes, dtype, read, notes);
  if (requires_grad) notes.emplace_back("requires_grad=True");
  return with_notes(body, notes, false);
}

}  // namespace detail

std::string to_string(const Tensor& tensor) {
  if (!tensor.defined()) return "None";
  detail::Notes notes;
  if (tensor.device() != get_default_device() || tensor.device().is_meta()) {
    notes.push_back(detail::concat("device='", tensor.device(), '\''));
  }
  std::string body = "...";
  if (tensor.layout() != strided) {
    body = detail::sparse_body(tensor, notes);
  } else if (tensor.device().is_meta()) {
    notes.push_back(detail::size_note(tensor.sizes()));
    detail::note_dtype(notes, tensor.dtype(), false);
  } else {
    const auto read = [&](const Shape& index) { return tensor.at(index); };
    body = detail::dense_body(tensor.sizes(), tensor.dtype(), read, notes);
  }
  if (const char* grad_fn = tensor.impl().grad_fn) {
    notes.push_back(detail::concat("grad_fn=<", grad_fn, '>'));
  } else if (tensor.requires_grad()) {
    notes.emplace_back("requires_grad=True");
  }
  return detail::with_notes(body, notes, tensor.layout() == sparse_coo);
}

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) {
  return out << to_string(tensor);
}

}  // namespace kindling

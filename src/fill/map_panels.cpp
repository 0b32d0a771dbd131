// Cuts three tensors into panels of one shape, and shares those among threads.

#include "fill/map_panels.hpp"

#include "fill/panel.hpp"
#include "fill/walk.hpp"

namespace kindling::detail {
namespace {

/// The output's fastest axis gives a panel's columns, and one other its rows.
struct Cutting {
  Walk<3> outer;
  Walk<3>::Axis along;
  Walk<3>::Axis across{};
  std::int64_t rows = 1;
  std::int64_t columns = 1;

  Cutting(const Walk<3>& walk, std::int64_t widest, bool converts)
      : outer(walk), along(outer.take_last()) {
    const std::optional<int> transposed = axis_of_transposed_input();
    across = outer.take(transposed ? transposed : outer.last_axis());
    std::int64_t room = (converts && !transposed ? Panel::bytes / 4 : Panel::bytes) / widest;
    // Rows that are used where they lie need no room.
    const bool are_rows_consecutive = std::ranges::count(along.stride, 1) == 3;
    if (!converts && are_rows_consecutive && along.size >= room)
      room = std::min(along.size, 16 * room);
    const std::int64_t least_rows = transposed ? std::min<std::int64_t>(across.size, 64) : 1;
    columns = room / least_rows;
    columns = along.size <= columns ? along.size : columns - columns % 16;
    rows = std::min(across.size, room / columns);
    if (rows > 16 && rows < across.size) rows -= rows % 16;
  }

  std::optional<int> axis_of_transposed_input() const {
    for (const int input : {1, 2}) {
      for (int d = 0; d < outer.rank && along.stride[input] > 1; ++d) {
        if (outer.axes[d].stride[input] == 1) return d;
      }
    }
    return std::nullopt;
  }
};

/// Three tensors, and what becomes of each panel of them.
class Mapping {
 public:
  Mapping(Mapped out, Mapped a, Mapped b, const PanelKernel* kernel)
      : kernel_(kernel),
        has_one_input_(b.tensor.is_same(a.tensor) && b.as == a.as),
        held_{Held(out), Held(a), Held(b)},
        cut_(walk_of(out.tensor, a.tensor, b.tensor), widest(), converts()),
        row_panels_(ceil_div(cut_.across.size, cut_.rows)),
        column_panels_(ceil_div(cut_.along.size, cut_.columns)),
        count_(out.tensor.numel()),
        writing_(Writing::into(held_[0].data, out.tensor.nbytes())) {
    // What has just been read is in cache already.
    if (held_[0].data == held_[1].data) writing_.stores = Stores::cached;
  }

  void run(const std::string& label) const {
    writing_.split({}, label, cut_.outer.count() * row_panels_ * column_panels_, count_ * widest(),
                   [&](std::int64_t begin, std::int64_t end) {
                     Panel panels[3];
                     for (std::int64_t item = begin; item < end; ++item) map_one(item, panels);
                   });
  }

 private:
  struct Held {
    std::byte* data;
    DType dtype;
    DType as;
    std::int64_t width = element_size(dtype);
    std::int64_t as_width = element_size(as);

    explicit Held(Mapped mapped)
        : data(static_cast<std::byte*>(mapped.tensor.data_ptr())),
          dtype(mapped.tensor.dtype()),
          as(mapped.as) {}
  };

  static Walk<3> walk_of(const Tensor& out, const Tensor& a, const Tensor& b) {
    const Shape a_strides = broadcast_strides(a.sizes(), a.strides(), out.sizes());
    const Shape b_strides = broadcast_strides(b.sizes(), b.strides(), out.sizes());
    return {out.sizes(), {&out.strides(), &a_strides, &b_strides}};
  }

  std::int64_t widest() const {
    std::int64_t most = 1;
    for (const Held& each : held_) most = std::max({most, each.width, each.as_width});
    return most;
  }
  bool converts() const {
    return std::ranges::any_of(held_, [](const Held& each) { return each.as != each.dtype; });
  }

  void map_one(std::int64_t item, Panel* panels) const {
    const std::int64_t column = item % column_panels_ * cut_.columns;
    const std::int64_t row = item / column_panels_ % row_panels_ * cut_.rows;
    const auto at = cut_.outer.offsets(item / column_panels_ / row_panels_);
    const auto matrix = [&](int i) {
      const std::int64_t first =
          at.of[i] + row * cut_.across.stride[i] + column * cut_.along.stride[i];
      return Matrix{held_[i].data + first * held_[i].width,
                    held_[i].dtype,
                    std::min(cut_.rows, cut_.across.size - row),
                    std::min(cut_.columns, cut_.along.size - column),
                    cut_.across.stride[i],
                    cut_.along.stride[i]};
    };
    const auto read = [&](int i) {
      return static_cast<const std::byte*>(panels[i].read(matrix(i), held_[i].as));
    };
    const Matrix result = matrix(0);
    const std::byte* a = read(1);
    const std::byte* b = has_one_input_ ? a : read(2);
    const bool only_moves = kernel_ == nullptr && held_[0].as == result.dtype;
    if (writing_.stores == Stores::cached || !result.is_consecutive() || only_moves)
      return make(result, a, b, panels[0]);
    // In short pieces, so that the loads of one and the streamed stores of the last go together.
    const std::int64_t piece = 1024 / held_[0].width;
    for (std::int64_t done = 0; done < result.count(); done += piece) {
      make({result.data + done * held_[0].width, result.dtype, 1,
            std::min(piece, result.count() - done), 0, 1},
           a + done * held_[1].as_width, b + done * held_[2].as_width, panels[0]);
    }
  }

  void make(const Matrix& result, const void* a, const void* b, Panel& panel) const {
    const DType as = held_[0].as;
    if (kernel_ == nullptr) return panel.write(result, a, as, writing_.stores);
    void* values = panel.place_for(result, as, writing_.stores);
    (*kernel_)(values, a, b, result.count());
    panel.write(result, values, as, writing_.stores);
  }

  const PanelKernel* kernel_;
  bool has_one_input_;
  Held held_[3];
  Cutting cut_;
  std::int64_t row_panels_;
  std::int64_t column_panels_;
  std::int64_t count_;
  Writing writing_;
};

}  // namespace

void map_panels(const std::string& label, Mapped out, Mapped a, Mapped b, PanelKernel kernel) {
  if (out.tensor.numel() > 0) Mapping(out, a, b, &kernel).run(label);
}

void copy_panels(const std::string& label, const Tensor& to, const Tensor& from) {
  const Mapped input{from, from.dtype()};
  if (to.numel() > 0) Mapping({to, from.dtype()}, input, input, nullptr).run(label);
}

}  // namespace kindling::detail

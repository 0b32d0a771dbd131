// The tuned kernel of a field, which works tile by tile. A plane of noise is filtered along its
// rows, then along its columns, and waits in a ring until the planes of cells that need it are
// done.

#include <algorithm>
#include <array>
#include <numeric>
#include <vector>

#include "backend/simd.hpp"
#include "backend/threads.hpp"
#include "core/shape.hpp"
#include "factories/field/field.hpp"
#include "random/transforms.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "factories/field/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kindling::detail::HWY_NAMESPACE {

#include "random/target_transforms.inc"

/// The pairs that draw_noise makes at a time. Its arrays must have room for a multiple of it.
constexpr int noise_batch = 32;

/// Makes two normals for each word, which is state(key, m) given as m + key.first in `words` and
/// key.second in `seconds`. It works in passes, so that the processor overlaps their operations.
void draw_noise(std::uint64_t* words, const std::uint64_t* seconds, std::int64_t count,
                float* out) {
  constexpr int most = 16 * noise_batch;
  alignas(64) float pairs[2][most];
  alignas(64) std::uint32_t angles[most];
  for (; count > 0; count -= most, words += most, seconds += most, out += 2 * most) {
    const auto piece = static_cast<int>(std::min<std::int64_t>(count, most));
    for (int i = 0; i < piece; i += lanes_in<U64>) store(words + i, mix(load(words + i)));
    for (int i = 0; i < piece; i += lanes_in<U64>)
      store(words + i, mix(load(words + i) ^ load(seconds + i)));
    for (int i = 0; i < piece; i += lanes_in<U32>) {
      U32 halves[2];
      load_halves(words + i, halves[0], halves[1]);
      store(pairs[0] + i, minus_two_log(Normal32::uniform(halves)));
      store(angles + i, Normal32::angle(halves));
    }
    for (int i = 0; i < piece; i += lanes_in<U32>) {
      F32 pair[2];
      standard_pair(root(load(pairs[0] + i)), load(angles + i), pair);
      store(pairs[0] + i, pair[0]);
      store(pairs[1] + i, pair[1]);
    }
    for (std::int64_t i = 0; i < piece; ++i) {
      out[2 * i] = pairs[0][i];
      out[2 * i + 1] = pairs[1][i];
    }
  }
}

}  // namespace kindling::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kindling::detail {
namespace {

HWY_EXPORT(draw_noise);
using HWY_NAMESPACE::noise_batch;

/// Calls `visit` with the number of taps, as a constant if it is a usual one.
template <class Visitor>
void with_taps(int taps, const Visitor& visit) {
  if (taps == 1) return visit(std::integral_constant<int, 1>());
  if (taps == 7) return visit(std::integral_constant<int, 7>());
  if (taps == 8) return visit(std::integral_constant<int, 8>());
  if (taps == 10) return visit(std::integral_constant<int, 10>());
  visit(taps);
}

template <class T>
T* room_for(std::vector<T>& buffer, std::int64_t count) {
  if (std::ssize(buffer) < count) buffer.resize(count);
  return buffer.data();
}

/// The weights of the cells of one axis of a tile.
template <class Real>
struct AxisTable {
  int taps = 0;
  std::int64_t cells = 0;
  /// The lattice points that the cells take.
  std::int64_t first = 0;
  std::int64_t points = 0;
  /// Whether cell i starts at point i, and all have the weights of the first.
  bool slides = false;
  std::vector<std::int32_t> starts;
  /// Tap k of cell i is at k * cells + i.
  std::vector<Real> weights;

  void set(const AxisFilter& filter, double factor, std::int64_t offset, std::int64_t count) {
    taps = filter.taps;
    cells = count;
    first = filter.first(offset);
    points = filter.points(offset, count);
    slides = filter.bend == 0 && filter.pitch == 1;
    std::int32_t* start = room_for(starts, count);
    Real* weight = room_for(weights, taps * count);
    const auto from = static_cast<double>(offset);
    const auto base = static_cast<double>(first + filter.before);
    with_taps(taps, [&](auto known) {
      for_each_lane(slides ? 1 : count, [=](std::int64_t i) {
        const double cell = from + static_cast<std::int32_t>(i);
        start[i] = static_cast<std::int32_t>(__builtin_floor(cell / filter.pitch) - base);
        filter.weights(cell, factor, known, weight + i, count);
      });
    });
  }

  std::int64_t start_of(std::int64_t cell) const { return slides ? cell : starts[cell]; }

  /// Makes one cell's weighted sum of the lines that line_at(point) gives, and stores it in `out`
  /// or adds it there.
  template <bool Adds, class LineAt>
  void weigh_lines(std::int64_t cell, const LineAt& line_at, std::int64_t length, Real* out) const {
    struct {
      const Real* line[AxisFilter::most_taps];
      Real weight[AxisFilter::most_taps];
    } of{};
    for (int k = 0; k < taps; ++k) {
      of.line[k] = line_at(start_of(cell) + k);
      of.weight[k] = weights[k * cells + (slides ? 0 : cell)];
    }
    with_taps(taps, [&](auto known) {
      for_each_lane(length, [=](std::int64_t i) {
        Real sum = Adds ? out[i] : 0;
        for (int k = 0; k < known; ++k) sum = scalar::fused(of.weight[k], of.line[k][i], sum);
        out[i] = sum;
      });
    });
  }

  /// Makes all cells from one line of lattice points.
  void weigh_points(const Real* line, Real* out) const {
    if (slides)
      return weigh_lines<false>(0, [&](std::int64_t point) { return line + point; }, cells, out);
    with_taps(taps, [&](auto known) {
      for_each_lane(cells, [=, count = cells, start = starts.data(),
                            weight = weights.data()](std::int64_t i) {
        Real sum = 0;
        for (int k = 0; k < known; ++k)
          sum = scalar::fused(weight[k * count + i], line[start[i] + k], sum);
        out[i] = sum;
      });
    });
  }
};

/// The noise of one plane of a tile's lattice.
template <class Real>
class NoisePlane {
 public:
  /// Prepares for `count` points of each row from `first` on, which may wrap around.
  void set(const AxisFilter& along_rows, std::int64_t first, std::int64_t count) {
    stretches_.clear();
    pairs_per_row_ = 0;
    for (std::int64_t done = 0; done < count; done += stretches_.back().count) {
      const std::int64_t start = along_rows.wrapped(first + done);
      const std::int64_t length =
          along_rows.period > 0 ? std::min(count - done, along_rows.period - start) : count;
      stretches_.push_back({start, length, ((start & 1) + length + 1) / 2});
      pairs_per_row_ += stretches_.back().pairs;
    }
    room_for(line_, count);
  }

  template <class KeyOfRow>
  void draw(std::int64_t rows, const KeyOfRow& key_of) {
    const std::int64_t padded = ceil_div(rows * pairs_per_row_, noise_batch) * noise_batch;
    std::uint64_t* word = room_for(words_, padded);
    std::uint64_t* second = room_for(seconds_, padded);
    for (std::int64_t row = 0; row < rows; ++row) {
      const Key key = key_of(row);
      for (const Stretch& stretch : stretches_) {
        for_each_lane(stretch.pairs, [=, start = stretch.start](std::int64_t m) {
          word[m] = pair_of(start + 2 * m) + key.first;
          second[m] = key.second;
        });
        word += stretch.pairs;
        second += stretch.pairs;
      }
    }
    HWY_DYNAMIC_DISPATCH(draw_noise)(words_.data(), seconds_.data(), padded,
                                     room_for(normals_, 2 * padded));
  }

  /// The result is valid until the next call.
  const Real* row(std::int64_t index) {
    const float* normals = normals_.data() + 2 * index * pairs_per_row_;
    if constexpr (std::is_same_v<Real, float>) {
      if (stretches_.size() == 1) return normals + (stretches_[0].start & 1);
    }
    Real* to = line_.data();
    for (const Stretch& stretch : stretches_) {
      to = std::copy_n(normals + (stretch.start & 1), stretch.count, to);
      normals += 2 * stretch.pairs;
    }
    return line_.data();
  }

 private:
  struct Stretch {
    std::int64_t start;
    std::int64_t count;
    std::int64_t pairs;
  };

  std::vector<Stretch> stretches_;
  std::int64_t pairs_per_row_ = 0;
  std::vector<std::uint64_t> words_;
  std::vector<std::uint64_t> seconds_;
  std::vector<float> normals_;
  std::vector<Real> line_;
};

template <class Real>
class TileMaker {
 public:
  void make(const Field& field, Key key, const FieldTile& tile) {
    std::fill_n(room_for(sums_, tile.cells()), tile.cells(), 0);
    for (std::size_t p = 0; p < field.parts.size(); ++p) add_part(field.parts[p], key, p, tile);
    store(field.scaling, tile);
  }

 private:
  void add_part(const FieldPart& part, Key key, std::size_t number, const FieldTile& tile) {
    for (int a = 0; a < field_axes; ++a)
      axes_[a].set(part.axes[a], a == 0 ? part.amplitude : 1, tile.offset[a], tile.extent[a]);
    noise_.set(part.axes[2], axes_[2].first, axes_[2].points);
    const std::int64_t area = tile.extent[1] * tile.extent[2];
    const int taps = axes_[0].taps;
    Real* ring = room_for(ring_, taps * area);
    const auto plane_at = [&](std::int64_t point) { return ring + point % taps * area; };
    for (std::int64_t cell = 0, made = 0; cell < tile.extent[0]; ++cell) {
      for (; made < axes_[0].start_of(cell) + taps; ++made) {
        const std::int64_t plane = part.axes[0].wrapped(axes_[0].first + made);
        noise_.draw(axes_[1].points, [&](std::int64_t row) {
          return key_of_row(key, number, plane, part.axes[1].wrapped(axes_[1].first + row));
        });
        filter_plane(plane_at(made));
      }
      axes_[0].template weigh_lines<true>(cell, plane_at, area, sums_.data() + cell * area);
    }
  }

  void filter_plane(Real* plane) {
    const std::int64_t length = axes_[2].cells;
    Real* rows = room_for(rows_, axes_[1].points * length);
    const auto row_at = [&](std::int64_t point) { return rows + point * length; };
    for (std::int64_t point = 0; point < axes_[1].points; ++point)
      axes_[2].weigh_points(noise_.row(point), row_at(point));
    for (std::int64_t cell = 0; cell < axes_[1].cells; ++cell)
      axes_[1].template weigh_lines<false>(cell, row_at, length, plane + cell * length);
  }

  void store(const FieldScaling& scaling, const FieldTile& tile) {
    const std::int64_t length = tile.extent[2];
    const std::int64_t stride = tile.stride[2];
    for (std::int64_t row = 0; row < tile.cells() / length; ++row) {
      Real* sums = sums_.data() + row * length;
      Real* place = static_cast<Real*>(tile.data) + row / tile.extent[1] * tile.stride[0] +
                    row % tile.extent[1] * tile.stride[1];
      Real* values = stride == 1 ? place : sums;
      if (scaling.lognormal) {
        for_each_lane(length, [=](std::int64_t i) {
          values[i] = static_cast<Real>(scalar::exact_exp(scaling.shifted(sums[i])));
        });
      } else {
        for_each_lane(length, [=](std::int64_t i) { values[i] = scaling.shifted(sums[i]); });
      }
      for (std::int64_t i = 0; stride != 1 && i < length; ++i) place[i * stride] = values[i];
    }
  }

  AxisTable<Real> axes_[field_axes];
  NoisePlane<Real> noise_;
  std::vector<Real> rows_;
  std::vector<Real> ring_;
  std::vector<Real> sums_;
};

template <class Real>
void make_tiles(const Field& field, Key key, const Destination& to) {
  // A tile has a halo of seven points, and its planes should stay in cache.
  const Shape usual[] = {{4096}, {256, 256}, {32, 32, 256}};
  const Shape& sizes = to.memory.sizes;
  const Tiling tiles = tiles_like(usual[sizes.size() - 1], sizes);
  parallel_ranges({"gaussian_field", "tuned"},
                  {to.exec_space, tiles.count(), 64 * product(sizes), Scheduling::dynamic},
                  [&](std::int64_t begin, std::int64_t end) {
                    // Its few MiB are kept, since faulting in new pages would take longer than
                    // making a tile.
                    thread_local TileMaker<Real> maker;
                    for (; begin < end; ++begin) maker.make(field, key, {to, tiles.tile(begin)});
                  });
}

}  // namespace

void make_field_on_host(const Field& field, Key key, const Destination& to) {
  to.whole.dtype == float64 ? make_tiles<double>(field, key, to)
                            : make_tiles<float>(field, key, to);
}

}  // namespace kindling::detail
#endif

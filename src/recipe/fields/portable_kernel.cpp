// Makes a field with a thread for each value: for each part its weights, its noise, and a pass
// along each axis.

#include "backend/scratch.hpp"
#include "backend/spaces.hpp"
#include "fill/indexer.hpp"
#include "recipe/fields/kernels.hpp"
#include "recipe/fields/noise.hpp"

namespace kindling::detail {
namespace {

/// From an item to its three indices in a row-major block.
class Block {
 public:
  Block(std::int64_t planes, std::int64_t rows, std::int64_t length)
      : count_(planes * rows * length),
        rows_(rows),
        length_(length),
        by_rows_(rows),
        by_length_(length) {}

  struct Place {
    std::int64_t plane, row, column;
  };

  std::int64_t count() const { return count_; }
  KOKKOS_FUNCTION Place operator[](std::int64_t item) const {
    const auto line = static_cast<std::int64_t>(by_length_.quotient(item));
    const auto plane = static_cast<std::int64_t>(by_rows_.quotient(line));
    return {plane, line - plane * rows_, item - line * length_};
  }

 private:
  std::int64_t count_;
  std::int64_t rows_;
  std::int64_t length_;
  Divisor by_rows_;
  Divisor by_length_;
};

template <class Real>
struct TableKernel {
  AxisFilter filter;
  double factor;
  std::int64_t offset;
  std::int64_t cells;
  std::int64_t* starts;
  Real* weights;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    starts[i] = filter.first(offset + i) - filter.first(offset);
    filter.weights(static_cast<double>(offset + i), factor, filter.taps, weights + i, cells);
  }
};

template <class Real>
struct NoiseKernel {
  FieldPart part;
  Key key;
  std::size_t number;
  std::int64_t first[field_axes];
  Block lattice;
  Real* noise;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const Block::Place at = lattice[item];
    const Key of_row = key_of_row(key, number, part.axes[0].wrapped(first[0] + at.plane),
                                  part.axes[1].wrapped(first[1] + at.row));
    const std::int64_t place = part.axes[2].wrapped(first[2] + at.column);
    const std::uint64_t word = scalar::lane_state(of_row, pair_of(place));
    float pair[2];
    scalar::take_turn(scalar::Normal32{{}, {1, 0, 0, 0}}, &word, pair);
    noise[item] = (place & 1) == 0 ? pair[0] : pair[1];
  }
};

/// Along the middle axis of `result`, which has `points` there in `from`.
template <class Real>
struct PassKernel {
  Block result;
  std::int64_t cells;
  std::int64_t points;
  std::int64_t inner;
  int taps;
  bool adds;
  const std::int64_t* starts;
  const Real* weights;
  const Real* from;
  Real* to;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const Block::Place at = result[item];
    const Real* line = from + (at.plane * points + starts[at.row]) * inner + at.column;
    Real sum = adds ? to[item] : 0;
    for (int k = 0; k < taps; ++k)
      sum = scalar::fused(weights[k * cells + at.row], line[k * inner], sum);
    to[item] = sum;
  }
};

template <class Real>
struct StoreKernel {
  FieldScaling scaling;
  FieldTile tile;
  Block cells;
  const Real* sums;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    const Block::Place at = cells[item];
    const Real value = scaling.shifted(sums[item]);
    static_cast<Real*>(tile.data)[at.plane * tile.stride[0] + at.row * tile.stride[1] +
                                  at.column * tile.stride[2]] =
        scaling.lognormal ? static_cast<Real>(scalar::exact_exp(value)) : value;
  }
};

template <class Real>
class PortableTileMaker {
 public:
  /// For tiles no larger than this one.
  PortableTileMaker(const Field& field, Key key, Executor executor, const FieldTile& largest)
      : field_(field),
        key_(key),
        executor_(executor),
        longest_(std::ranges::max(largest.extent)),
        lattice_(most_points(field, largest)),
        scratch_(executor,
                 longest_ * (sizeof(std::int64_t) + AxisFilter::most_taps * sizeof(Real)) +
                     (2 * lattice_ + largest.cells()) * sizeof(Real)) {}

  void make(const FieldTile& tile) const {
    for (std::size_t p = 0; p < field_.parts.size(); ++p) add_part(p, tile);
    const Block cells(tile.extent[0], tile.extent[1], tile.extent[2]);
    run(cells.count(), StoreKernel<Real>{field_.scaling, tile, cells, buffer(2)});
  }

 private:
  /// No lattice is finer than the grid.
  static std::int64_t most_points(const Field& field, const FieldTile& tile) {
    std::int64_t most = 0;
    for (const FieldPart& part : field.parts) {
      std::int64_t count = 1;
      for (int a = 0; a < field_axes; ++a)
        count *= part.axes[a].taps + (tile.extent[a] == 1 ? 0 : tile.extent[a]);
      most = std::max(most, count);
    }
    return most;
  }

  std::int64_t* starts() const { return scratch_.data<std::int64_t>(); }
  Real* weights() const { return reinterpret_cast<Real*>(starts() + longest_); }
  /// Two for the passes to go between, and the sums.
  Real* buffer(int which) const {
    return weights() + longest_ * AxisFilter::most_taps + which * lattice_;
  }

  template <class Kernel>
  void run(std::int64_t items, const Kernel& kernel) const {
    static const std::string label = "kindling::gaussian_field";
    launch(executor_, label, items, 64 * items, kernel);
  }

  void add_part(std::size_t number, const FieldTile& tile) const {
    const FieldPart& part = field_.parts[number];
    std::int64_t first[field_axes];
    std::int64_t points[field_axes];
    for (int a = 0; a < field_axes; ++a) {
      first[a] = part.axes[a].first(tile.offset[a]);
      points[a] = part.axes[a].points(tile.offset[a], tile.extent[a]);
    }
    const Block lattice(points[0], points[1], points[2]);
    run(lattice.count(),
        NoiseKernel<Real>{part, key_, number, {first[0], first[1], first[2]}, lattice, buffer(0)});
    std::int64_t outer = lattice.count();
    std::int64_t inner = 1;
    for (int a = field_axes - 1; a >= 0; inner *= tile.extent[a--]) {
      const std::int64_t cells = tile.extent[a];
      run(cells, TableKernel<Real>{part.axes[a], a == 0 ? part.amplitude : 1, tile.offset[a], cells,
                                   starts(), weights()});
      const Block result(outer /= points[a], cells, inner);
      run(result.count(),
          PassKernel<Real>{result, cells, points[a], inner, part.axes[a].taps, a == 0 && number > 0,
                           starts(), weights(), buffer(a % 2), buffer(a == 0 ? 2 : 1 - a % 2)});
    }
  }

  const Field& field_;
  Key key_;
  Executor executor_;
  std::int64_t longest_;
  std::int64_t lattice_;
  Scratch scratch_;
};

template <class Real>
void make_tiles_portably(const Field& field, Key key, const Destination& to) {
  const Shape& sizes = to.memory.sizes;
  const Shape usual[] = {{1 << 20}, {128, 1 << 16}, {128, 128, 512}};
  const Tiling tiles = tiles_like(usual[sizes.size() - 1], sizes);
  const PortableTileMaker<Real> maker(field, key, to.executor, {to, tiles.tile(0)});
  for (std::int64_t t = 0; t < tiles.count(); ++t) maker.make({to, tiles.tile(t)});
}

}  // namespace

void make_field_portably(const Field& field, Key key, const Destination& to) {
  to.whole.dtype == float64 ? make_tiles_portably<double>(field, key, to)
                            : make_tiles_portably<float>(field, key, to);
}

}  // namespace kindling::detail

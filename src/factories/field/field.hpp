// A correlated field is a sum of parts, each its own white noise under a separable Gaussian kernel.
// docs/fields.md specifies it.

#pragma once

#include <array>
#include <kindling/factories/call.hpp>
#include <kindling/random/detail/element.hpp>
#include <optional>
#include <span>
#include <vector>

#include "core/box.hpp"
#include "core/shape.hpp"
#include "loops/destination.hpp"
#include "random/transforms.hpp"

namespace kindling::detail {

/// Cell x is a weighted sum of `taps` lattice points, from first(x) on.
struct AxisFilter {
  static constexpr int most_taps = 16;

  int taps = 1;
  int before = 0;
  /// Cells from one lattice point to the next.
  double pitch = 1;
  /// The square of the pitch, measured in kernel widths. It is 0 if all cells have the weights of
  /// `shape`.
  double bend = 0;
  double shape[most_taps] = {1};
  /// The lattice points after which the noise repeats, or 0.
  std::int64_t period = 0;

  KINDLING_HOST_DEVICE std::int64_t first(std::int64_t cell) const {
    return static_cast<std::int64_t>(static_cast<double>(cell) / pitch) - before;
  }

  /// The same for any position, also a negative one.
  KINDLING_HOST_DEVICE std::int64_t first_at(double position) const {
    return static_cast<std::int64_t>(__builtin_floor(position / pitch)) - before;
  }

  /// The lattice points that a range of cells takes.
  KINDLING_HOST_DEVICE std::int64_t points(std::int64_t cell, std::int64_t count) const {
    return first(cell + count - 1) - first(cell) + taps;
  }

  KINDLING_HOST_DEVICE std::int64_t wrapped(std::int64_t point) const {
    if (period == 0) return point;
    return point % period + (point % period < 0 ? period : 0);
  }

  /// Writes a cell's weights, multiplied by `factor` and `stride` apart. `count` equals `taps`, and
  /// may be a compile-time constant.
  template <class Real, class Count>
  KINDLING_HOST_DEVICE __attribute__((always_inline)) void weights(double cell, double factor,
                                                                   Count count, Real* to,
                                                                   std::int64_t stride) const {
    const double place = cell / pitch;
    const double ratio = scalar::exact_exp(bend * (place - __builtin_floor(place)));
    double squares = 0;
    double power = 1;
    for (int k = 0; k < count; ++k, power *= ratio)
      squares = scalar::fused(shape[k] * power, shape[k] * power, squares);
    const double scale = factor / (bend == 0 ? 1 : scalar::root(squares));
    power = 1;
    for (int k = 0; k < count; ++k, power *= ratio)
      to[k * stride] = static_cast<Real>(shape[k] * power * scale);
  }
};

/// A field of fewer than three dimensions has leading axes of one cell.
inline constexpr int field_axes = 3;

struct FieldAxis {
  /// The correlation length, in cells.
  double length = 0;
  /// The axis' size if it is periodic, and otherwise 0.
  std::int64_t period = 0;
};

struct FieldPart {
  /// The standard deviation of this part.
  double amplitude;
  AxisFilter axes[field_axes];
};

/// Turns a cell of mean 0 and variance 1 into its value.
struct FieldScaling {
  double mean = 0;
  double deviation = 1;
  bool lognormal = false;

  template <class Real>
  KINDLING_HOST_DEVICE Real shifted(Real sum) const {
    return scalar::fused(sum, static_cast<Real>(deviation), static_cast<Real>(mean));
  }
};

struct Field {
  std::vector<FieldPart> parts;
  /// It is above 1 if a periodic field is correlated with its own periodic images.
  double variance = 1;
  FieldScaling scaling{};
};

using FieldAxes = std::array<FieldAxis, field_axes>;

Field field_of(Covariance model, double nu, const FieldAxes& axes);

/// The curl of a vector potential, by forward differences. Everything here is in the order of the
/// components, of which the first points along the last axis.
struct SolenoidalField {
  int components;
  /// In two dimensions only the last has parts.
  std::array<Field, field_axes> potentials{};
  /// What each component's differences are multiplied by.
  std::array<double, field_axes> factors{};
  std::array<bool, field_axes> is_periodic{};
  /// As Field::variance, for the component in which it is furthest from 1.
  double variance = 1;
};

/// `spacing` has a value for each axis that the field has. It gives nothing if no field of these
/// lengths has the same deviation in all components.
std::optional<SolenoidalField> solenoidal_field_of(Covariance model, double nu,
                                                   const FieldAxes& axes,
                                                   std::span<const double> spacing);

/// A field that has a value anywhere. Its parts' pitches are in correlation lengths.
struct PointField {
  static constexpr int taps = 6;

  /// Turns a point's coordinates into its position along the field's axes, in correlation lengths.
  struct Frame {
    int coordinates;
    double matrix[field_axes][field_axes] = {};

    KINDLING_HOST_DEVICE double along(int axis, const double* point) const {
      double sum = 0;
      for (int c = 0; c < coordinates; ++c) sum = scalar::fused(matrix[axis][c], point[c], sum);
      return sum;
    }
  };

  Frame frame;
  std::vector<FieldPart> parts{};
};

/// There are no `angles`, or as many as the planes between the axes of `lengths`.
PointField point_field_of(Covariance model, double nu, std::span<const double> lengths,
                          std::span<const double> angles);

/// Word m of this key gives the float32 normals at places 2m and 2m + 1 of a row of the lattice.
KINDLING_HOST_DEVICE inline Key key_of_row(Key field, std::size_t part, std::int64_t plane,
                                           std::int64_t row) {
  const Key of_part = scalar::key_of_id(field, part);
  return scalar::key_of_id(of_part, scalar::lane_state(of_part, plane) + row);
}

/// Places wrap at 2^64, so the pairs before place 0 are the last of 2^63.
KINDLING_HOST_DEVICE inline std::uint64_t pair_of(std::int64_t place) {
  return static_cast<std::uint64_t>(place) / 2;
}

/// The two normals of a row's word number `pair`.
KINDLING_HOST_DEVICE inline void draw_pair(Key of_row, std::uint64_t pair, float* normals) {
  const std::uint64_t word = scalar::lane_state(of_row, pair);
  scalar::take_turn(scalar::Normal32{{}, {1, 0, 0, 0}}, &word, normals);
}

/// A tile of a field, with three axes, and where its values go.
struct FieldTile {
  std::int64_t offset[field_axes] = {};
  std::int64_t extent[field_axes] = {1, 1, 1};
  std::int64_t stride[field_axes] = {};
  void* data;

  /// The box's offset counts from the destination's first cell.
  FieldTile(const Destination& to, const Box& box) : data(address_in(to.memory, box.offset)) {
    for (std::size_t d = 0, a = field_axes - box.extent.size(); a < field_axes; ++d, ++a) {
      offset[a] = to.offset[d] + box.offset[d];
      extent[a] = box.extent[d];
      stride[a] = to.memory.strides[d];
    }
  }
  std::int64_t cells() const { return extent[0] * extent[1] * extent[2]; }
};

/// The tuned kernel, in tuned.cpp. Each thread makes whole tiles in its cache.
void make_field_on_host(const Field& field, Key key, const Destination& to);

/// Chooses between that and the portable kernels. It is in portable.cpp, as is the next.
void make_field(const Field& field, Key key, const Destination& to);

/// Scales sums, which are row-major and have the dtype and sizes of `out`, into it.
void store_sums(ExecSpace exec_space, const FieldScaling& scaling, const void* sums,
                const Memory& out);

/// The tuned kernel for points, in points_tuned.cpp. Their coordinates are row-major.
template <class Real>
void sum_at_points_on_host(const PointField& field, Key key, ExecSpace exec_space,
                           const double* points, std::span<Real> sums);

}  // namespace kindling::detail

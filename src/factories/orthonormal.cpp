// Modified Gram-Schmidt, with every sum in a fixed order.

#include "factories/orthonormal.hpp"

#include <cmath>
#include <numeric>

#include "backend/threads.hpp"
#include "base/float_mode.hpp"

namespace kindling::detail {
namespace {

/// Several partial sums, which a compiler may keep in vectors without changing the order.
double inner_product_of(const double* a, const double* b, std::int64_t length) {
  constexpr int parts = 16;
  double sums[parts] = {};
  const std::int64_t whole = length - length % parts;
  for (std::int64_t i = 0; i < whole; i += parts) {
    for (int p = 0; p < parts; ++p) sums[p] += a[i + p] * b[i + p];
  }
  return std::inner_product(a + whole, a + length, b + whole,
                            std::accumulate(sums, sums + parts, 0.0));
}

/// Removes from a vector, in turn, its part along each of the unit vectors [units, end).
void project_out(const double* units, const double* end, std::int64_t length, double* vector) {
  for (; units < end; units += length) {
    const double along = inner_product_of(units, vector, length);
    for (std::int64_t i = 0; i < length; ++i) vector[i] -= along * units[i];
  }
}

/// Says whether anything was left of the vector.
bool normalise(double* vector, std::int64_t length) {
  const double norm = std::sqrt(inner_product_of(vector, vector, length));
  for (std::int64_t i = 0; norm > 0 && i < length; ++i) vector[i] /= norm;
  return norm > 0;
}

void sweep(double* vectors, std::int64_t count, std::int64_t length) {
  static const std::string label = "kindling::orthonormalise";
  // So many finished vectors stay in cache while each later one passes them.
  constexpr std::int64_t panel = 16;
  for (std::int64_t first = 0; first < count; first += panel) {
    double* const start = vectors + first * length;
    double* const end = vectors + std::min(first + panel, count) * length;
    for (double* vector = start; vector < end; vector += length) {
      project_out(start, vector, length, vector);
      // A vector that depended on those before it gives way to an axis that does not.
      for (std::int64_t axis = 0; !normalise(vector, length); ++axis) {
        vector[axis] = 1;
        project_out(vectors, vector, length, vector);
      }
    }
    const std::int64_t later = std::max<std::int64_t>(count - first - panel, 0);
    split_among_threads({}, label, later, later * length * 8,
                        [&](std::int64_t begin, std::int64_t stop) {
                          for (std::int64_t v = begin; v < stop; ++v)
                            project_out(start, end, length, end + v * length);
                        });
  }
}

}  // namespace

void orthonormalise(double* vectors, std::int64_t count, std::int64_t length) {
  // One sweep leaves an error in proportion to the condition number, and the second removes it.
  in_standard_mode([&] {
    sweep(vectors, count, length);
    sweep(vectors, count, length);
  });
}

}  // namespace kindling::detail

// The source of gaussian_field.

#include <cmath>

#include "backend/simd.hpp"
#include "base/fail.hpp"
#include "recipe/fields/kernels.hpp"
#include "recipe/random_source.hpp"
#include "recipe/sources.hpp"

namespace kindling::detail {
namespace {

class FieldSource final : public KeyedSource {
 public:
  explicit FieldSource(Field field) : field_(std::move(field)) {}

  void fill(const Destination& to) const override {
    if (to.on_gpu() || portable_kernel_selected()) return make_field_portably(field_, key(), to);
    make_field_on_host(field_, key(), to);
  }
  void fill_rows(const RowDestination& to) const override {
    fill_rows_through_host(to, [&](const Destination& box) { fill(box); });
  }
  bool reaches_neighbours() const override { return true; }

  std::optional<double> fraction_in(const Bin& bin) const override {
    return mass_in(bin, {.scale = field_.scaling.deviation * std::sqrt(field_.variance),
                         .shift = field_.scaling.mean,
                         .exponentiated = field_.scaling.lognormal});
  }

 private:
  Field field_;
};

}  // namespace

std::unique_ptr<Source> field_source(const Field& field) {
  return std::make_unique<FieldSource>(field);
}

}  // namespace kindling::detail

// The source of eye.

#include "fill/constant.hpp"
#include "recipe/sources.hpp"
#include "tensor/strides.hpp"

namespace kindling::detail {
namespace {

class IdentitySource final : public Source {
 public:
  void fill(const Destination& to) const override {
    fill_constant(to.executor, to.memory, {});
    fill_nonzero(to);
  }

  void fill_rows(const RowDestination& to) const override {
    fill_constant(to.executor, to.memory, {});
    mark_ids(to);
  }

  bool is_mostly_zero() const override { return true; }

  void fill_nonzero(const Destination& to) const override {
    const Memory& memory = to.memory;
    const std::int64_t first = std::max(to.offset[0], to.offset[1]);
    const std::int64_t end =
        std::min(to.offset[0] + memory.sizes[0], to.offset[1] + memory.sizes[1]);
    if (first >= end) return;
    const Memory diagonal{address_in(memory, {first - to.offset[0], first - to.offset[1]}),
                          memory.dtype,
                          {end - first},
                          {memory.strides[0] + memory.strides[1]}};
    fill_constant(to.executor, diagonal, cast_scalar(1, memory.dtype));
  }
};

}  // namespace

std::unique_ptr<Source> identity_source() { return std::make_unique<IdentitySource>(); }

}  // namespace kindling::detail

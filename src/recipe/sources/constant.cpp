// The source of zeros, ones, full and empty.

#include "fill/constant.hpp"
#include "recipe/sources.hpp"

namespace kindling::detail {
namespace {

class ConstantSource final : public Source {
 public:
  explicit ConstantSource(const Constant& constant) : constant_(constant) {}

  void fill(const Destination& to) const override {
    fill_constant(to.executor, to.memory, constant_.value);
  }
  void fill_rows(const RowDestination& to) const override {
    if (!constant_.unspecified) fill_constant(to.executor, to.memory, constant_.value);
  }
  std::optional<Constant> constant() const override { return constant_; }

 private:
  Constant constant_;
};

}  // namespace

std::unique_ptr<Source> constant_source(const Constant& constant) {
  return std::make_unique<ConstantSource>(constant);
}

}  // namespace kindling::detail

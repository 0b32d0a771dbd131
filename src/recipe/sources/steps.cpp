// The source of arange and linspace.

#include "recipe/sources.hpp"

namespace kindling::detail {
namespace {

template <class Steps>
class StepsSource final : public Source {
 public:
  explicit StepsSource(const Steps& steps) : steps_(steps) {}

  void fill(const Destination& to) const override { fill_steps(steps_, to); }
  void fill_rows(const RowDestination& to) const override { fill_steps(steps_, to); }

 private:
  Steps steps_;
};

}  // namespace

std::unique_ptr<Source> steps_source(const IntegerSteps& steps) {
  return std::make_unique<StepsSource<IntegerSteps>>(steps);
}

std::unique_ptr<Source> steps_source(const RealSteps& steps) {
  return std::make_unique<StepsSource<RealSteps>>(steps);
}

std::unique_ptr<Source> steps_source(const BoundedSteps& steps) {
  return std::make_unique<StepsSource<BoundedSteps>>(steps);
}

}  // namespace kindling::detail

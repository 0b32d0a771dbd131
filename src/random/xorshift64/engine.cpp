// The state and call of xorshift64, which choose among its kernels.

#include "random/engine.hpp"
#include "backend/simd.hpp"
#include "loops/runs.hpp"
#include "random/keyed_state.hpp"
#include "random/xorshift64/kernels.hpp"

namespace kindling::detail {
namespace {

class XorshiftCall final : public KeyedCall {
 public:
  using KeyedCall::KeyedCall;

  void draw(const Distribution& distribution, const Destination& to) const override {
    if (is_portable(to.exec_space)) return draw_portably(distribution, key(), loops_over(to));
    const std::int64_t parts = is_complex(to.whole.dtype) ? 2 : 1;
    fill_from_runs({distribution.name(), "xorshift64_tuned"}, loops_over(to),
                   [&](std::int64_t first, std::int64_t count, void* out, Stores stores) {
                     draw_run(distribution, key(), first * parts, count * parts, out, stores);
                   });
  }

  void draw_rows(const Distribution& distribution, const RowDestination& to) const override {
    if (is_portable(to.exec_space)) return draw_rows_portably(distribution, key(), to);
    fill_rows_on_host(
        {distribution.name(), "xorshift64_tuned_rows"}, to, Numbering::row_major,
        [&](const std::uint64_t* numbers, int count, void* out) {
          draw_scattered(distribution, key(), numbers, count, out);
        },
        [&](const Destination& box) { draw(distribution, box); });
  }
};

class XorshiftState final : public KeyedState {
 public:
  using KeyedState::KeyedState;

 private:
  std::unique_ptr<RandomCall> call_with_key(Key call_key) const override {
    return std::make_unique<XorshiftCall>(*this, call_key);
  }
};

}  // namespace

std::unique_ptr<EngineState> start_xorshift64(const EngineRow& row, std::uint64_t seed) {
  return std::make_unique<XorshiftState>(row, seed);
}

}  // namespace kindling::detail

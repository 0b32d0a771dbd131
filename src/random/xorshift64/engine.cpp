// The state and ticket of xorshift64, which choose between its two kernels.

#include "random/xorshift64/engine.hpp"

#include "backend/simd.hpp"
#include "fill/runs.hpp"
#include "random/keyed_state.hpp"
#include "random/xorshift64/host_kernel.hpp"
#include "random/xorshift64/portable_kernel.hpp"

namespace kindling::detail {
namespace {

class XorshiftTicket final : public KeyedTicket {
 public:
  using KeyedTicket::KeyedTicket;

  void draw(const Distribution& distribution, const Destination& to) const override {
    if (to.on_gpu() || portable_kernel_selected())
      return draw_portably(distribution, key(), traverse(to));
    const std::int64_t parts = is_complex(to.whole.dtype) ? 2 : 1;
    fill_from_runs(traverse(to), RunOrder::any,
                   [&](std::int64_t first, std::int64_t count, void* out, Stores stores) {
                     draw_run(distribution, key(), first * parts, count * parts, out, stores);
                   });
  }
};

class XorshiftState final : public KeyedState {
 public:
  using KeyedState::KeyedState;

 private:
  std::unique_ptr<Ticket> ticket_for(Key call_key) const override {
    return std::make_unique<XorshiftTicket>(*this, call_key);
  }
};

}  // namespace

std::unique_ptr<EngineState> start_xorshift64(const EngineRow& row, std::uint64_t seed) {
  return std::make_unique<XorshiftState>(row, seed);
}

}  // namespace kindling::detail

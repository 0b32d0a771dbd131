// States and tickets for a pool of Kindling's making, and for the application's own.

#include "random/pools/engine.hpp"

#include "backend/runtime.hpp"
#include "backend/threads.hpp"
#include "base/fail.hpp"
#include "random/generator.hpp"
#include "random/keyed_state.hpp"
#include "random/pools/kernel.hpp"
#include "random/transforms/scalar.hpp"

namespace kindling {
namespace detail {
namespace {

/// Where a call's words come from.
struct PoolOrigin {
  /// The application's pool or, if it has given none, what makes one for each box.
  SharedSupply borrowed{};
  SharedSupply (*make)(Executor, std::uint64_t seed) = nullptr;

  void require_usable(std::string_view function, Device device) const {
    if (is_inside_parallel_region()) {
      fail(function,
           "a Kokkos pool cannot be used from inside a parallel region; use the engine xorshift64");
    }
    if (goes_without_kokkos()) {
      fail(function,
           "a Kokkos pool needs Kokkos, which cannot run in this process; use the engine "
           "xorshift64");
    }
    if (borrowed && device_of(*borrowed) != device) {
      fail(function, "the generator's pool is on the ", borrowed->on_gpu() ? "GPU" : "host",
           ", but the tensor is not");
    }
  }
};

class PoolTicket final : public KeyedTicket {
 public:
  PoolTicket(const EngineState& state, Key call_key, PoolOrigin origin)
      : KeyedTicket(state, call_key), origin_(std::move(origin)) {}

  void draw(const Distribution& distribution, const Destination& to) const override {
    const Traversal traversal = traverse(to);
    // A new pool is seeded by where its box starts, so that ranks draw distinct words.
    const SharedSupply supply =
        origin_.borrowed ? origin_.borrowed
                         : origin_.make(to.executor, scalar::lane_state(key(), traversal.first));
    draw_from_pool(*supply, distribution, traversal);
  }

  void require_usable(std::string_view function, Device device) const override {
    origin_.require_usable(function, device);
  }

 private:
  PoolOrigin origin_;
};

class PoolState final : public KeyedState {
 public:
  PoolState(const EngineRow& engine, std::uint64_t first_seed, PoolOrigin origin)
      : KeyedState(engine, first_seed), origin_(std::move(origin)) {}

  /// The key is drawn once, here, so that all boxes are parts of one order.
  std::unique_ptr<Ticket> take_permutation(std::int64_t size) override {
    if (!origin_.borrowed) return KeyedState::take_permutation(size);
    require_usable("randperm", device_of(*origin_.borrowed));
    return ticket_for(key_from_supply(*origin_.borrowed));
  }

  void require_usable(std::string_view function, Device device) const override {
    origin_.require_usable(function, device);
  }
  bool is_borrowed() const override { return origin_.borrowed != nullptr; }

 private:
  std::unique_ptr<Ticket> ticket_for(Key call_key) const override {
    return std::make_unique<PoolTicket>(*this, call_key, origin_);
  }

  PoolOrigin origin_;
};

}  // namespace

std::unique_ptr<EngineState> start_xorshift64_pool(const EngineRow& row, std::uint64_t seed) {
  return std::make_unique<PoolState>(row, seed, PoolOrigin{.make = new_xorshift64_pool});
}

std::unique_ptr<EngineState> start_xorshift1024_pool(const EngineRow& row, std::uint64_t seed) {
  return std::make_unique<PoolState>(row, seed, PoolOrigin{.make = new_xorshift1024_pool});
}

}  // namespace detail

Generator::Generator(std::shared_ptr<const detail::WordSupply> supply) : Generator() {
  const detail::EngineRow& row = detail::row_of(supply->engine());
  impl_->state = std::make_unique<detail::PoolState>(row, 0, detail::PoolOrigin{std::move(supply)});
}

}  // namespace kindling

// The state and call of the engines that give each call a key of its own.

#pragma once

#include "random/engine.hpp"

namespace kindling::detail {

class KeyedCall : public RandomCall {
 public:
  KeyedCall(const EngineState& state, Key key) : RandomCall(state.row(), state.seed()), key_(key) {}

  Key key() const override { return key_; }
  void write_json(Json& json) const override;

 private:
  Key key_;
};

/// A key, and a count of calls.
class KeyedState : public EngineState {
 public:
  using EngineState::EngineState;

  std::unique_ptr<RandomCall> next_call(const Distribution& distribution,
                                        const TensorInfo& tensor) override;
  std::unique_ptr<RandomCall> next_permutation_call(std::int64_t size) override;
  std::unique_ptr<RandomCall> read_call(const Json& json) const override;
  void move_to(std::uint64_t place) override { calls_ = place; }
  std::string text() const override;
  void read_text(std::istream& words) override;
  std::unique_ptr<EngineState> fork(FunctionRef<Key(Key)> descend) const override;

 protected:
  virtual std::unique_ptr<RandomCall> call_with_key(Key call_key) const = 0;

 private:
  Key key_ = key_of_seed(seed());
  std::uint64_t calls_ = 0;
};

}  // namespace kindling::detail
